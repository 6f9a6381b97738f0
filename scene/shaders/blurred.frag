// Draws a resolved, mipmapped picture as a real camera sees it: out of focus, and smeared by its motion.
#extension GL_ARB_shader_texture_lod : require

uniform sampler2D u_resolved;
uniform vec2 u_resolvedSize;
uniform vec2 u_viewport;
uniform vec3 u_blur;  // in pixels: the focus, the longest smear, and the reach of both

varying vec2 v_UV;
varying vec3 v_clip;  // x, y and w
varying vec3 v_sweep;  // their change during the exposure

vec2 smear;

#include "alpha.glsl"
#include "coverage.glsl"
#include "blur.glsl"

float weights;

// `coverage` blurs the quad's edge, so the taps beyond it are left out.
vec4 tap(vec2 offset, float level) {
    vec2 uv = v_UV + offset / (u_resolvedSize * (IN_PICTURE(vec2(1.0)) - IN_PICTURE(vec2(0.0))));
    vec2 inside = clamp(uv, 0.0, 1.0);
    float weight = uv == inside ? 1.0 : 0.01;
    weights += weight;
    return texture2DLod(u_resolved, IN_PICTURE(inside), level) * weight;
}

void main() {
    smear = (v_sweep.xy - v_clip.xy * v_sweep.z / v_clip.z) / v_clip.z * 0.5 * u_viewport;
    smear *= min(u_blur.y / max(length(smear), 1e-6), 1.0);
    vec2 place = IN_PICTURE(v_UV) * u_resolvedSize;
    weights = 0.0;
    vec4 sum = sumOfTaps(blurKernel(dFdx(place), dFdy(place), u_blur.x, smear));
    gl_FragColor = fragment(sum / weights, v_UV);
}
