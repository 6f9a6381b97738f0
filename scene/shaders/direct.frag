// Draws a YUV clip straight from its planes, averaging the TAPS x TAPS pixels under each fragment.
// Weighting luma by alpha keeps whatever is under the clear pixels out of the edge.
#include "planes.glsl"
#include "coverage.glsl"

varying vec2 v_UV;

void main() {
    vec2 place = storedPlace(v_UV);
    vec2 across = dFdx(place);
    vec2 down = dFdy(place);
    vec2 width = clamp(sqrt(across * across + down * down), 1.0, float(TAPS - 1));
    vec2 low = place - 0.5 * width;
    vec2 first = floor(low);
#ifdef MATTE
    vec2 toMatte = u_matteRect.xy - u_colourRect.xy;
    float bias = matteBias(u_matteRect, place + toMatte);
#endif

    float luma = 0.0;
    float alpha = 0.0;
    for (int row = 0; row < TAPS; row++) {
        for (int column = 0; column < TAPS; column++) {
            vec2 corner = first + vec2(column, row);
            vec2 shares = max(min(corner + 1.0, low + width) - max(corner, low), 0.0) / width;
            float share = shares.x * shares.y;
#ifdef MATTE
            float solid = share * matte(u_matteRect, corner + 0.5 + toMatte, bias);
#else
            float solid = share;
#endif
            alpha += solid;
#ifdef PREMULTIPLIED
            luma += share * fetch(u_colourRect, corner + 0.5).r;
#else
            luma += solid * fetch(u_colourRect, corner + 0.5).r;
#endif
        }
    }

#ifdef PREMULTIPLIED
    vec3 colour = toRgb(luma, chroma(u_colourRect, place));
#else
    vec3 colour = toRgb(luma / max(alpha, 1e-6), chroma(u_colourRect, place)) * alpha;
#endif
    gl_FragColor = fragment(vec4(colour, alpha), v_UV);
}
