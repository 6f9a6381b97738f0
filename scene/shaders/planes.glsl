// Reads a decoded frame. Places are in stored pixels; rectangles are (left, top, right, bottom).
// Luma and matte are fetched unfiltered, so that each colour can be weighted by its own alpha.
uniform sampler2D u_luma;  // or the whole RGBA picture
uniform vec2 u_lumaTexel;
uniform vec4 u_colourRect;
uniform vec4 u_matteRect;
uniform vec4 u_matteWeights;  // alpha is their dot product with (Y, U, V, 1) or (R, G, B, 1)
uniform vec4 u_orientation;
uniform vec2 u_origin;
uniform float u_blackLevel;

#ifndef RGBA
uniform sampler2D u_blueDifference;
uniform sampler2D u_redDifference;
uniform vec2 u_chromaStep;
uniform vec2 u_chromaTexel;
uniform mat4 u_yuvToRgb;
#endif

#ifdef MATTE_PLANE
uniform sampler2D u_matte;
uniform vec2 u_matteTexel;
#endif

// Returns the place in the colour rectangle that a displayed UV shows.
vec2 storedPlace(vec2 uv) {
    return u_origin + uv.x * u_orientation.xy + uv.y * u_orientation.zw;
}

vec4 fetch(vec4 rect, vec2 place) {
#ifdef RGBA
    // Panda3D takes the bytes for BGRA.
    return texture2D(u_luma, within(rect, place) * u_lumaTexel).bgra;
#else
    return texture2D(u_luma, within(rect, place) * u_lumaTexel);
#endif
}

#ifndef RGBA
// Only chroma samples that lie wholly inside the rectangle count: the others mix both halves.
vec2 chroma(vec4 rect, vec2 place) {
    vec4 inner = vec4(ceil(rect.xy / u_chromaStep - 0.01), floor(rect.zw / u_chromaStep + 0.01));
    vec2 uv = max(min(place / u_chromaStep, inner.zw - 0.5), inner.xy + 0.5) * u_chromaTexel;
    return vec2(texture2D(u_blueDifference, uv).r, texture2D(u_redDifference, uv).r);
}

vec3 toRgb(float luma, vec2 difference) {
    return clamp((u_yuvToRgb * vec4(luma, difference, 1.0)).rgb, 0.0, 1.0);
}
#endif

// Returns the part of alpha that does not come from the matte's luma. It varies slowly, if at all.
float matteBias(vec4 rect, vec2 place) {
#if defined(RGBA) || defined(MATTE_PLANE) || defined(GREY_MATTE)
    return u_matteWeights.w;
#else
    return dot(u_matteWeights.yzw, vec3(chroma(rect, place), 1.0));
#endif
}

float matte(vec4 rect, vec2 place, float bias) {
#if defined(MATTE_PLANE)
    float value = texture2D(u_matte, within(rect, place) * u_matteTexel).r * u_matteWeights.x;
#elif defined(RGBA)
    float value = matteAlpha(fetch(rect, place).rgb, vec4(u_matteWeights.xyz, 0.0));
#else
    float value = fetch(rect, place).r * u_matteWeights.x;
#endif
    return clamp(value + bias, 0.0, 1.0);
}

// Some encoders lift the black that colour was premultiplied against, which would show as haze.
vec3 withoutHaze(vec3 premultiplied, float alpha) {
    vec3 colour = max(premultiplied - u_blackLevel * (1.0 - alpha), 0.0);
#ifdef HIDES_JUNK
    // This is `glow_limit` of model/video/alpha_layout.py.
    colour = min(colour, max(3.0 * alpha, 32.0 * (alpha - 1.5 / 255.0)));
#endif
    return colour;
}
