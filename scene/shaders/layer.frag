// Lays the layer of matched solids and effects over the picture, blurred and with grain.
#extension GL_ARB_shader_texture_lod : require
#include "blur.glsl"
#include "grain.glsl"

uniform sampler2D u_picture;
uniform sampler2D u_blurs;  // the smear and the focus in pixels, and in alpha the share of the grain
uniform vec2 u_viewport;

vec4 tap(vec2 offset, float level) {
    return texture2DLod(u_picture, (gl_FragCoord.xy + offset) / u_viewport, level);
}

void main() {
    // Panda3D takes the floats for BGRA.
    vec4 blur = texture2D(u_blurs, gl_FragCoord.xy / u_viewport).bgra;
    // The layer has been sampled once already, which is a part of the blur.
    float focus = blur.z * blur.z / sqrt(blur.z * blur.z + 0.25);
    Kernel kernel = blurKernel(vec2(1.0, 0.0), vec2(0.0, 1.0), focus, blur.xy);
    vec4 colour = sumOfTaps(kernel) / kernel.taps;
    gl_FragColor = mix(colour, withGrain(colour), blur.w);
}
