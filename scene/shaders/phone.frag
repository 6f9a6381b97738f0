precision highp float;

uniform sampler2D u_videoMap;
uniform vec2 u_frameSize;
uniform float u_objectOpacity;

#ifdef FRAMED
uniform vec4 u_window;
uniform vec2 u_corner;
#endif

varying highp vec2 v_UV;

#include "alpha.glsl"

vec4 sampleRect(vec4 rect) {
    vec4 pixels = rect * u_frameSize.xyxy;
#ifdef FRAMED
    vec2 uv = u_window.xy + v_UV * u_window.zw;
#else
    vec2 uv = v_UV;
#endif
    return texture2D(u_videoMap, within(pixels, mix(pixels.xy, pixels.zw, uv)) / u_frameSize);
}

void main() {
    vec4 colour = sampleRect(COLOUR_RECT);
#ifdef MATTE_RECT
    colour.a = matteAlpha(sampleRect(MATTE_RECT).rgb, MATTE_WEIGHTS);
#endif
#ifdef FRAMED
    // Not every phone has derivatives, so the arc fades over a fixed share of the quad.
    vec2 reach = cornerReach(v_UV, u_corner);
    float inside = (1.0 - length(reach)) * min(u_corner.x, u_corner.y) * 400.0;
    colour.a *= min(reach.x, reach.y) > 0.0 ? clamp(inside + 0.5, 0.0, 1.0) : 1.0;
#endif
    gl_FragData[0] = blendable(vec4(colour.rgb, 1.0) * colour.a, u_objectOpacity);
}
