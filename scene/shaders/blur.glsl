// Chooses the taps that blur a mipmapped picture by a Gaussian for the focus and a box for the motion.
// The mip level makes most of the blur's width, and the taps make up the rest of its covariance.
#include "ellipse.glsl"

// Software OpenGL pays 6 ns for each tap. The spacing is in the level's texels.
#ifdef SOFTWARE
const float MOST_TAPS = 12.0;
const float TAP_SPACING = 1.7;
#else
const float MOST_TAPS = 48.0;
const float TAP_SPACING = 1.0;
#endif

struct Kernel {
    float level;
    float taps;  // four for each group
    vec2 along;  // from one tap to the next, in texels
    vec2 across;
};

// `right` and `down` are one pixel's steps in texels, and `smear` is the motion in pixels.
Kernel blurKernel(vec2 right, vec2 down, float focus, vec2 smear) {
    vec3 lens = (outerSquare(right) + outerSquare(down)) * (focus * focus + 1.0 / 12.0);
    vec4 shape = ellipse(lens + outerSquare(right * smear.x + down * smear.y) / 12.0);
    // Texels are about as large as the blur's sigma across, and larger if the taps would leave gaps.
    float least = max(0.5 * shape.w, 12.0 * shape.z / pow(MOST_TAPS * TAP_SPACING, 2.0));
    float level = ceil(0.5 * log2(max(least, 1.0)));
    float texel = exp2(level);
    // The level has done this much: a twelfth for the first, and for later ones by where an edge falls.
    vec2 rest = max(shape.zw - (texel * texel / 5.0 - 7.0 / 60.0), 0.0);
    float needed = sqrt(12.0 * (rest.x + rest.y)) / (TAP_SPACING * texel);
    // Four taps would show as ghosts in a wide blur.
    float taps = clamp(4.0 * ceil(needed / 4.0), focus > 1.4 ? 8.0 : 4.0, MOST_TAPS);
    vec2 steps = sqrt(rest * vec2(12.0 / (taps * taps - 1.0), 0.8));
    return Kernel(level, taps, shape.xy * steps.x, vec2(-shape.y, shape.x) * steps.y);
}

// The including shader defines this.
vec4 tap(vec2 offset, float level);

// Returns the sum of four taps in a rotated grid, so that no two share a row or a column.
vec4 fourTaps(Kernel kernel, float first) {
    vec2 near = 0.5 * kernel.along + 1.5 * kernel.across;
    vec2 far = 1.5 * kernel.along - 0.5 * kernel.across;
    vec2 middle = (first + 2.0 - 0.5 * kernel.taps) * kernel.along;
    return tap(middle - far, kernel.level) + tap(middle - near, kernel.level)
        + tap(middle + near, kernel.level) + tap(middle + far, kernel.level);
}

vec4 sumOfTaps(Kernel kernel) {
    // On software OpenGL, this costs a quarter less than one loop over all the groups.
    vec4 sum = fourTaps(kernel, 0.0);
    if (kernel.taps > 4.0) {
        float first = 4.0;
        do {
            sum += fourTaps(kernel, first);
            first += 4.0;
        } while (first < kernel.taps);
    }
    return sum;
}
