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
// Averages four samples of the matte, since a video texture has no mipmaps to blur it.
float matteNear(vec2 place, float radius) {
    vec2 one = radius * vec2(0.5, 0.2);
    vec2 other = radius * vec2(-0.2, 0.5);
    float first = colourAt(place + one).a + colourAt(place - one).a;
    return 0.25 * (first + colourAt(place + other).a + colourAt(place - other).a);
}

#include "shadow.glsl"
#endif

void main() {
#ifdef SHADOW
    vec4 colour = vec4(0.0, 0.0, 0.0, shadowAt(v_UV));
#else
    vec4 colour = colourAt(v_UV);
#endif
#if defined(FRAMED) && !defined(SHADOW)
    // Not every phone has derivatives, so the arc fades over a fixed share of the quad.
    vec2 reach = cornerReach(v_UV, u_corner);
    float inside = (1.0 - length(reach)) * min(u_corner.x, u_corner.y) * 400.0;
    colour.a *= min(reach.x, reach.y) > 0.0 ? clamp(inside + 0.5, 0.0, 1.0) : 1.0;
#endif
    gl_FragData[0] = blendable(vec4(objectColour(colour.rgb, 0.0), 1.0) * colour.a, u_objectOpacity);
}
