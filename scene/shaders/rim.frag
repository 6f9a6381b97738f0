// Keys a picture, and takes the screen out of the pixels where it mixes with the subject.
// media/alpha/rim.py has the same formulas, and their reasons.
#include "keys.glsl"

uniform sampler2D u_unkeyed;  // Its alpha is the plain key's.
uniform vec2 u_texel;

varying vec2 v_UV;

const float leastChange = 0.0075;

struct Walk {
    vec3 gain;
    float falls;
    float fallsSoon;
    float levelsOff;
};

float ramp(float value, float start, float end) {
    return clamp((value - start) / (end - start), 0.0, 1.0);
}

// Returns a neighbour's luma, Cb and Cr, less the screen's, and its alpha.
vec4 at(vec2 offset) {
    vec4 pixel = texture2D(u_unkeyed, v_UV + offset * u_texel);
    vec3 rgb = pixel.rgb - u_keyColour;
    return vec4(dot(rgb, vec3(0.299, 0.587, 0.114)), colourDifference(rgb), pixel.a);
}

vec3 asRgb(vec3 colour) {
    return u_keyColour + colour.x
        + colour.y * vec3(0.0, -0.344136, 1.772) + colour.z * vec3(1.402, -0.714136, 0.0);
}

float shareOf(vec3 own, vec3 other) {
    return dot(own.yz, other.yz) / max(dot(other.yz, other.yz), 1e-8);
}

float fit(vec3 own, vec3 other) {
    float level = max(length(other.yz), 1e-4);
    float share = shareOf(own, other);
    float slack = level * ramp(share, 1.0, 0.7);
    float aside = abs(own.y * other.z - own.z * other.y) / level;
    float lift = own.x - share * other.x;
    lift = max(-lift, lift - 0.2 * slack);
    return ramp(max(aside / (0.03 + 0.05 * slack), lift / (0.04 + 0.25 * abs(other.x))), 1.5, 1.0);
}

// Returns a gain times its weight, and that weight.
vec4 weighted(vec3 gain) {
    float square = dot(gain.yz, gain.yz);
    return vec4(gain, 1.0) * square * square;
}

Walk walk(vec2 direction, vec4 own, int steps) {
    vec3 top = own.xyz;
    float last = length(own.yz);
    float steepest = (last - length(at(-2.0 * direction).yz)) / 2.0;
    float rising = 1.0;
    float falling = 1.0;
    float falls = ramp(own.a, 0.5, 0.25);
    float fallsSoon = falls;
    float levelsOff = 0.0;
    for (int i = 1; i <= steps; i++) {
        float far = exp2(float(i));
        vec4 tap = at(direction * far);
        float rise = length(tap.yz) - last;
        rising *= ramp(rise, leastChange, 2.0 * leastChange) * fit(own.xyz, tap.xyz);
        top = mix(top, tap.xyz, rising);
        float slope = rise / max(far / 2.0, 2.0);
        steepest = max(steepest, slope);
        rising *= ramp(slope / max(steepest, 1e-4), 0.15, 0.3);
        falling *= ramp(-rise, leastChange, 2.0 * leastChange);
        falls = max(falls, falling * ramp(tap.a, 0.5, 0.25));
        if (i <= 2) {
            fallsSoon = falls;
            levelsOff = max(levelsOff, ramp(abs(rise), 4.0 * leastChange, 2.0 * leastChange) * ramp(tap.a, 0.7, 0.9));
        }
        last += rise;
    }
    return Walk(top - own.xyz, falls, fallsSoon, levelsOff);
}

vec4 farGain(vec2 offset, vec3 own) {
    vec3 tap = at(offset).xyz;
    float isVivid = ramp(screenShare(asRgb(tap)), -0.1, -0.2);
    float isHigher = ramp(length(tap.yz) - length(own.yz), 0.02, 0.04);
    return weighted((tap - own) * isVivid * isHigher * fit(own, tap));
}

// Loops that may run no times stand in for branches, since llvmpipe takes both sides of those.
vec3 pureColour(vec4 own, bool isOnASlope) {
    int axes = isOnASlope ? 2 : 0;
    vec4 gains = vec4(0.0);
    float isOpen = 0.0;
    float hasBody = 0.0;
    for (int axis = 0; axis < axes; axis++) {
        vec2 direction = vec2(float(1 - axis), float(axis));
        Walk ahead = walk(direction, own, 2 * axes);
        Walk behind = walk(-direction, own, 2 * axes);
        gains += weighted(ahead.gain * behind.falls) + weighted(behind.gain * ahead.falls);
        isOpen = max(isOpen, max(ahead.fallsSoon, behind.fallsSoon));
        hasBody = max(hasBody, max(ahead.levelsOff * behind.fallsSoon, behind.levelsOff * ahead.fallsSoon));
    }
    vec3 pure = own.xyz + gains.xyz / (gains.w + 1e-12);
    float thin = isOpen * (1.0 - hasBody);
    gains = vec4(0.0);
    // The taps lie on two rings of eight.
    for (int i = 0; i < (thin > 0.0 ? 16 : 0); i++) {
        float angle = float(i) * 0.785398;
        gains += farGain(floor(vec2(cos(angle), sin(angle)) * (i < 8 ? 9.0 : 22.0) + 0.5), pure);
    }
    return pure + thin * gains.xyz / (gains.w + 1e-12);
}

void main() {
    vec4 own = at(vec2(0.0));
    float lowest = min(min(length(at(vec2(2.0, 0.0)).yz), length(at(vec2(-2.0, 0.0)).yz)),
                       min(length(at(vec2(0.0, 2.0)).yz), length(at(vec2(0.0, -2.0)).yz)));
    vec3 pure = pureColour(own, own.a > 0.0 && (own.a < 0.5 || length(own.yz) - lowest > leastChange));
    float share = clamp(shareOf(own.xyz, pure), 0.0, 1.0);
    vec3 restored = own.xyz + (1.0 - share) * pure;
    restored.x = clamp(restored.x, min(own.x, pure.x), max(own.x, pure.x));
    float room = min(1.0 - share, 0.1);
    share += clamp((own.x - share * pure.x) * pure.x / (pure.x * pure.x + 0.02), -room, room);
    vec3 rgb = clamp(asRgb(restored), 0.0, 1.0);
    vec4 colour = keyed(rgb);
    share *= 1.0 - max(screenShare(rgb), 0.0);
    float alpha = clamp(share / min(u_key.x + u_key.y, 1.0), 0.0, min(own.a, colour.a));
    gl_FragColor = colour * alpha / max(colour.a, 1e-4);
}
