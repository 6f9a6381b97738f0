// `uncovered` returns the share of this pixel that the people in the backdrop leave open.
uniform sampler2D u_cover;
uniform vec2 u_coverTexel;

float uncovered() {
    return 1.0 - texture2D(u_cover, gl_FragCoord.xy * u_coverTexel).r;
}
