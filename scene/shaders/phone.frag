precision highp float;

uniform sampler2D u_videoMap;
uniform vec2 u_frameSize;
uniform float u_objectOpacity;

varying highp vec2 v_UV;

#include "alpha.glsl"

vec4 sampleRect(vec4 rect) {
    vec4 pixels = rect * u_frameSize.xyxy;
    return texture2D(u_videoMap, within(pixels, mix(pixels.xy, pixels.zw, v_UV)) / u_frameSize);
}

void main() {
    vec4 colour = sampleRect(COLOUR_RECT);
#ifdef MATTE_RECT
    colour.a = matteAlpha(sampleRect(MATTE_RECT).rgb, MATTE_WEIGHTS);
#endif
    gl_FragData[0] = blendable(vec4(colour.rgb, 1.0) * colour.a, u_objectOpacity);
}
