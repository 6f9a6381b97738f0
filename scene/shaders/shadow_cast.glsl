// What quads and solids share as they are drawn into the shadow map. Heights are shares of the caster's size.
#include "shadow_levels.glsl"

uniform vec4 u_cast;  // the blur and the fade at height 1, 0 if people hide it, and its darkness
uniform float u_cameraBlur;  // in texels
uniform vec4 u_within;  // the corners of its tile, beyond which a shadow that runs out of view must end

float darknessAt(float height) {
    return u_cast.w / (1.0 + u_cast.y * max(height, 0.0));
}

vec4 shadowOf(float matte, float height, vec2 texel) {
    vec2 inside = step(u_within.xy, texel) * step(texel, u_within.zw);
    float blur = length(vec2(u_cast.x * max(height, 0.0), u_cameraBlur));
    return shadowTexel(inside.x * inside.y * matte * darknessAt(height), blur, u_cast.z);
}
