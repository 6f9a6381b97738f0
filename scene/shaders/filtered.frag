// Draws a resolved, mipmapped picture. The anisotropic filter is our own because drivers differ:
// llvmpipe's blurs a quad that faces the camera, and is several times slower.
#extension GL_ARB_shader_texture_lod : require
#include "alpha.glsl"
#include "coverage.glsl"
#include "ellipse.glsl"

uniform sampler2D u_resolved;
uniform vec2 u_resolvedSize;

varying vec2 v_UV;

void main() {
    vec2 uv = IN_PICTURE(v_UV);
#ifndef STRETCHED
    vec4 colour = texture2D(u_resolved, uv);
#else
    vec2 across = dFdx(uv) * u_resolvedSize;
    vec2 down = dFdy(uv) * u_resolvedSize;
    // The pixel's footprint is an ellipse. Taps go along its long axis, each as wide as the short.
    vec4 shape = ellipse(outerSquare(across) + outerSquare(down));
    float major = sqrt(shape.z);
    float width = max(sqrt(max(shape.w, 1.0)), major / 8.0);
    float taps = max(ceil(major / width - 0.25), 1.0);
    vec2 stride = shape.xy * major / taps / u_resolvedSize;
    float level = log2(width);
    vec4 colour = vec4(0.0);
    for (float tap = 0.5; tap < taps; tap++) {
        colour += texture2DLod(u_resolved, uv + stride * (tap - 0.5 * taps), level);
    }
    colour /= taps;
#endif
    gl_FragColor = fragment(colour, v_UV);
}
