// Turns a quad's premultiplied colour into the fragment that its blend state expects.
uniform float u_opacity;

#include "grade.glsl"

#ifdef GRAINED
#include "grain.glsl"
#endif

#ifdef BEHIND
#include "cover.glsl"
#endif

#ifdef CUT
uniform vec4 u_cuts[4];
#endif

#ifdef FRAMED
uniform vec4 u_window;
uniform vec2 u_corner;
#define IN_PICTURE(uv) (u_window.xy + (uv) * u_window.zw)
#else
#define IN_PICTURE(uv) (uv)
#endif

// Returns the share of this pixel in which a value is positive, given its change to the right and down.
float positiveShare(float value, vec2 slope) {
    float square = max(dot(slope, slope), 1e-20);
#ifdef BLURRED
    // A box gives a straight ramp, and a Gaussian nearly a smoothstep. Their mix has the variance of both.
    float lens = square * u_blur.x * u_blur.x;
    float variance = lens + (square + dot(slope, smear) * dot(slope, smear)) / 12.0;
    float soft = lens / variance;
    float ramp = clamp(value * sqrt(mix(1.0 / 12.0, 1.0 / 20.0, soft) / variance) + 0.5, 0.0, 1.0);
    return mix(ramp, ramp * ramp * (3.0 - 2.0 * ramp), soft);
#else
    return clamp(value * inversesqrt(square) + 0.5, 0.0, 1.0);
#endif
}

// Returns how much of this pixel the quad covers.
// The result is exact along straight edges, and needs no multisampling.
float coverage(vec2 uv) {
    vec2 across = dFdx(uv);
    vec2 down = dFdy(uv);
    vec2 ofX = vec2(across.x, down.x);
    vec2 ofY = vec2(across.y, down.y);
    float covered = (positiveShare(uv.x, ofX) + positiveShare(1.0 - uv.x, ofX) - 1.0)
        * (positiveShare(uv.y, ofY) + positiveShare(1.0 - uv.y, ofY) - 1.0);
#ifdef FRAMED
    vec2 reach = cornerReach(uv, u_corner);
    if (min(min(reach.x, reach.y), u_corner.x) > 0.0) {
        vec2 slope = normalize(reach) * sign(uv - 0.5) / u_corner;
        vec2 perPixel = vec2(dot(slope, across), dot(slope, down));
        covered = min(covered, positiveShare(1.0 - length(reach), perPixel));
    }
#endif
#ifdef CUT
    vec3 point = vec3(uv.x - 0.5, 0.5 - uv.y, 1.0);
    for (int i = 0; i < 4; i++) {
        // The two sides of a cut have opposite signs, so exactly one of them keeps the line itself.
        float height = dot(u_cuts[i].xyz, point);
        covered *= float(height > 0.0 || (height == 0.0 && u_cuts[i].w > 0.0));
    }
#endif
    return covered;
}

vec4 fragment(vec4 colour, vec2 uv) {
    float share = coverage(uv) * u_opacity;
#ifdef BEHIND
    share *= uncovered();
#endif
#if defined(SHOW_MATTE)
    return vec4(vec3(colour.a), share);
#elif defined(GRAINED)
    return blendable(withGrain(objectColour(colour)), share);
#else
    return blendable(objectColour(colour), share);
#endif
}
