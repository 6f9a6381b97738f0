// Turns each pixel of a frame into premultiplied RGBA, which can then be filtered like any texture.
#include "alpha.glsl"
#include "planes.glsl"
#include "keys.glsl"
#include "colour.glsl"

varying vec2 v_UV;

#ifdef SCALED_MATTE
float brightness(vec2 place) {
#ifdef RGBA
    return dot(fetch(u_colourRect, place).rgb, vec3(0.299, 0.587, 0.114));
#else
    return fetch(u_colourRect, place).r * u_yuvToRgb[0].g;
#endif
}

// Enlarged plainly, a small matte spreads past its colour and leaves a dark rim. Where matte and
// brightness rise together, the colour's full-size edge says where the matte's edge really is.
float enlargedMatte(vec2 place) {
    vec2 step = (u_colourRect.zw - u_colourRect.xy) / (u_matteRect.zw - u_matteRect.xy);
    vec2 small = (place - u_colourRect.xy) / step;
    vec2 first = floor(small - 0.5) + 0.5;
    float bias = matteBias(u_matteRect, u_matteRect.xy + small);
    vec4 alphas;
    vec4 lumas;
    for (int i = 0; i < 4; i++) {
        vec2 centre = first + vec2(mod(float(i), 2.0), float(i / 2));
        centre = within(u_matteRect - u_matteRect.xyxy, centre);
        alphas[i] = matte(u_matteRect, u_matteRect.xy + centre, bias);
        vec2 middle = u_colourRect.xy + centre * step;
        vec2 reach = 0.25 * step;
        lumas[i] = 0.25 * (brightness(middle - reach) + brightness(middle + reach)
            + brightness(middle + vec2(reach.x, -reach.y))
            + brightness(middle - vec2(reach.x, -reach.y)));
    }
    vec2 far = small - first;
    vec2 near = 1.0 - far;
    vec4 weights = vec4(near.x * near.y, far.x * near.y, near.x * far.y, far.x * far.y);
    float alpha = dot(weights, alphas);
    float luma = dot(weights, lumas);
    vec4 spread = lumas - luma;
    float slope = dot(weights, spread * (alphas - alpha)) / (dot(weights, spread * spread) + 2e-4);
    return clamp(alpha + max(slope, 0.0) * (brightness(place) - luma), 0.0, 1.0);
}
#endif

void main() {
    vec2 place = storedPlace(v_UV);
#ifdef RGBA
    vec4 pixel = fetch(u_colourRect, place);
#else
    vec4 pixel = vec4(toRgb(fetch(u_colourRect, place).r, chroma(u_colourRect, place)), 1.0);
#endif
#if defined(HLG) || defined(PQ) || defined(WIDE)
    pixel.rgb = asSrgb(pixel.rgb);
#endif

#if defined(SCALED_MATTE)
    pixel.a = enlargedMatte(place);
#elif defined(MATTE)
    vec2 mattePlace = place - u_colourRect.xy + u_matteRect.xy;
    pixel.a = matte(u_matteRect, mattePlace, matteBias(u_matteRect, mattePlace));
#elif !defined(OWN_ALPHA)
    pixel.a = 1.0;
#endif

#if defined(CHROMA_KEY)
    gl_FragColor = vec4(pixel.rgb, keyed(pixel.rgb).a);  // rim.frag finishes the key.
#elif defined(BLACK_KEY)
    gl_FragColor = keyed(pixel.rgb) * pixel.a;
#elif defined(PREMULTIPLIED)
    gl_FragColor = vec4(withoutHaze(pixel.rgb, pixel.a), pixel.a);
#else
    gl_FragColor = vec4(pixel.rgb * pixel.a, pixel.a);
#endif
}
