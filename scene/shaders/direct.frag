// Draws a YUV clip straight from its planes, averaging the TAPS x TAPS pixels under each fragment.
// Weighting luma by alpha keeps whatever is under the clear pixels out of the edge.
#include "alpha.glsl"
#include "planes.glsl"
#include "coverage.glsl"

varying vec2 v_UV;

void main() {
    vec2 place = storedPlace(IN_PICTURE(v_UV));
    vec2 across = dFdx(place);
    vec2 down = dFdy(place);
    vec2 width = clamp(sqrt(across * across + down * down), 1.0, float(TAPS - 1));
    vec2 low = place - 0.5 * width;
    vec2 first = floor(low);
    vec2 shares[TAPS];
    vec2 texels[TAPS];
    for (int i = 0; i < TAPS; i++) {
        vec2 corner = first + float(i);
        shares[i] = max(min(corner + 1.0, low + width) - max(corner, low), 0.0);
        texels[i] = within(u_colourRect, corner + 0.5) * u_lumaTexel;
    }
#ifdef MATTE
    vec2 toMatte = u_matteRect.xy - u_colourRect.xy;
    float bias = matteBias(u_matteRect, place + toMatte);
#endif

    float luma = 0.0;
    float alpha = 0.0;
    for (int row = 0; row < TAPS; row++) {
        for (int column = 0; column < TAPS; column++) {
            vec2 texel = vec2(texels[column].x, texels[row].y);
            float share = shares[column].x * shares[row].y;
#if defined(MATTE_PLANE)
            float stored = texture2D(u_matte, texel * (u_matteTexel / u_lumaTexel)).r;
#elif defined(MATTE)
            float stored = texture2D(u_luma, texel + toMatte * u_lumaTexel).r;
#endif
#ifdef MATTE
            float solid = share * clamp(stored * u_matteWeights.x + bias, 0.0, 1.0);
#else
            float solid = share;
#endif
            alpha += solid;
#ifdef PREMULTIPLIED
            luma += share * texture2D(u_luma, texel).r;
#else
            luma += solid * texture2D(u_luma, texel).r;
#endif
        }
    }

    float area = width.x * width.y;
#ifdef PREMULTIPLIED
    vec3 colour = withoutHaze(toRgb(luma / area, chroma(u_colourRect, place)), alpha / area);
#else
    vec3 colour = toRgb(luma / max(alpha, 1e-6), chroma(u_colourRect, place)) * (alpha / area);
#endif
    gl_FragColor = fragment(vec4(colour, alpha / area), v_UV);
}
