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
#include "grade.glsl"

vec4 sampleRect(vec4 rect, vec2 uv) {
    vec4 pixels = rect * u_frameSize.xyxy;
    return texture2D(u_videoMap, within(pixels, mix(pixels.xy, pixels.zw, uv)) / u_frameSize);
}

vec4 colourAt(vec2 uv) {
#ifdef FRAMED
    uv = u_window.xy + uv * u_window.zw;
#endif
    vec4 colour = sampleRect(COLOUR_RECT, uv);
#ifdef MATTE_RECT
    colour.a = matteAlpha(sampleRect(MATTE_RECT, uv).rgb, MATTE_WEIGHTS);
#endif
    return colour;
}

#ifdef SHADOW
// Averages four samples in a texel, since a video texture has no mipmaps.
float matteAt(vec2 uv, vec2 across, vec2 up) {
    vec4 reach = vec4(0.375 * across + 0.125 * up, 0.375 * up - 0.125 * across);
    vec4 one = clamp(uv.xyxy + reach, 0.0, 1.0);
    vec4 other = clamp(uv.xyxy - reach, 0.0, 1.0);
    return 0.25 * (colourAt(one.xy).a + colourAt(one.zw).a + colourAt(other.xy).a + colourAt(other.zw).a);
}

#include "shadow_quad.glsl"

void main() {
    gl_FragData[0] = quadShadow(v_UV);
}
#else
void main() {
    vec4 colour = colourAt(v_UV);
#ifdef FRAMED
    // Not every phone has derivatives, so the arc fades over a fixed share of the quad.
    vec2 reach = cornerReach(v_UV, u_corner);
    float inside = (1.0 - length(reach)) * min(u_corner.x, u_corner.y) * 400.0;
    colour.a *= min(reach.x, reach.y) > 0.0 ? clamp(inside + 0.5, 0.0, 1.0) : 1.0;
#endif
    gl_FragData[0] = blendable(vec4(objectColour(colour.rgb, 0.0), 1.0) * colour.a, u_objectOpacity);
}
#endif
