// A texel of the shadow map holds, in green, the darkness. Red is the same without the casters that
// people hide, and blue is green times the sharpness: 1 for no blur, and 0 for the last level's.
const float LEVELS = 5.0;  // as in model/geometry/shadow_map.py

// Returns the texel of a shadow whose blur has this standard deviation, in texels.
vec4 shadowTexel(float darkness, float blur, float open) {
    float level = 0.5 * log2(1.0 + 1.2 * blur * blur);
    return darkness * vec4(open, 1.0, max(1.0 - level / LEVELS, 0.0), 1.0);
}

// Returns a texel of one level where that is blurred enough, and the coarser levels' elsewhere.
// A mix of blurs is never darker than the darkest shadow, however they overlap.
vec4 blurredEnough(vec4 own, vec4 coarser, float level) {
    vec4 both = own + 0.25 * coarser;
    float wanted = LEVELS * (1.0 - both.b / max(both.g, 0.0001));
    return mix(own, coarser, clamp(wanted - level, 0.0, 1.0));
}
