// Draws a model or a box into the shadow map.
#include "shadow_material.glsl"

uniform vec4 u_finish;
uniform sampler2D u_baseColorMap;

void main() {
    float alpha = v_color.a;
#ifdef BASECOLOR_UV
    vec4 pair = BASECOLOR_UV < 3 ? v_UV12 : v_UV34;
    alpha *= texture2D(u_baseColorMap, BASECOLOR_UV == 1 || BASECOLOR_UV == 3 ? pair.xy : pair.zw).a;
#endif
#ifdef MASK
    if (alpha * u_baseColor.a < u_finish.w) discard;
#endif
#ifndef BLEND
    alpha = 1.0;
#endif
    if (v_height < -0.0001 || alpha < 0.02) discard;
    gl_FragColor = shadowOf(alpha * stopped(), v_height, gl_FragCoord.xy);
}
