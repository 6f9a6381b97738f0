// Darkens a ground by the shadow map. This is the last doubling of shadow_blur.frag.
// A patch is drawn twice: over the rugs that lie on its ground, and elsewhere before all objects, so that
// it never darkens what dips below the ground.
#include "shadow_levels.glsl"

uniform sampler2D u_own;
uniform sampler2D u_source;
uniform mat4 u_rugs;  // the left sides of four rectangles, and then their bottoms, right sides and tops
uniform vec4 u_rugHeights;
uniform float u_onRugs;  // 1 for the draw over them, and 0 for the other

varying vec2 v_UV;
varying vec2 v_place;
varying vec3 v_eye;

#ifdef BEHIND
#include "cover.glsl"
#endif

// Returns 1 where the eye sees a rug, which may be a little above or below the ground.
float onRugs() {
    vec4 along = u_rugHeights / v_eye.z;
    vec4 x = v_place.x + (v_eye.x - v_place.x) * along;
    vec4 y = v_place.y + (v_eye.y - v_place.y) * along;
    vec4 inside = (step(u_rugs[0], x) - step(u_rugs[2], x)) * (step(u_rugs[1], y) - step(u_rugs[3], y));
    return min(dot(inside, vec4(1.0)), 1.0);
}

void main() {
    vec4 shadow = blurredEnough(texture2D(u_own, v_UV), texture2D(u_source, v_UV), 0.0);
#ifdef BEHIND
    shadow.g = mix(shadow.r, shadow.g, uncovered());
#endif
    gl_FragColor = vec4(0.0, 0.0, 0.0, shadow.g * (1.0 - abs(onRugs() - u_onRugs)));
}
