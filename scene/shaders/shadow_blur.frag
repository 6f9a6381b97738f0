// One step of the shadow map's blur. The map is halved level by level, and then doubled again, and on
// the way back each place takes the level whose blur it needs. No step skips a texel, so nothing flickers.
#include "shadow_levels.glsl"

uniform sampler2D u_source;
uniform vec4 u_step;  // how far the taps reach in UV, and the level that is drawn

varying vec2 v_UV;

#ifdef DOUBLING
uniform sampler2D u_own;
#endif

void main() {
    vec4 reach = vec4(u_step.xy, u_step.x, -u_step.y);
    vec4 mean = 0.25 * (texture2D(u_source, v_UV + reach.xy) + texture2D(u_source, v_UV - reach.xy)
        + texture2D(u_source, v_UV + reach.zw) + texture2D(u_source, v_UV - reach.zw));
#ifdef DOUBLING
    mean = blurredEnough(texture2D(u_own, v_UV), mean, u_step.z);
#endif
    gl_FragColor = mean;
}
