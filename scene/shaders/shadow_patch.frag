// Darkens a ground by the shadow map. This is the last doubling of shadow_blur.frag.
#include "shadow_levels.glsl"

uniform sampler2D u_own;
uniform sampler2D u_source;

varying vec2 v_UV;

#ifdef BEHIND
#include "cover.glsl"
#endif

void main() {
    vec4 shadow = blurredEnough(texture2D(u_own, v_UV), texture2D(u_source, v_UV), 0.0);
#ifdef BEHIND
    shadow.g = mix(shadow.r, shadow.g, uncovered());
#endif
    gl_FragColor = vec4(0.0, 0.0, 0.0, shadow.g);
}
