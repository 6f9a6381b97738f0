// What both halves of a solid's shadow shader declare.
#include "shadow_cast.glsl"

uniform vec4 u_baseColor;
uniform vec4 u_glass;

varying float v_height;
varying vec4 v_color;
varying vec4 v_UV12;
varying vec4 v_UV34;

// Returns the share of the light that the material stops, apart from its textures.
float stopped() {
    float share = 1.0 - 0.7 * u_glass.w;
#ifdef BLEND
    share *= u_baseColor.a;
#endif
    return share;
}
