// Draws a quad's shadow from its matte, which the mipmaps blur.
#extension GL_ARB_shader_texture_lod : require
#define SQUARE_CORNERS
#include "alpha.glsl"
#include "coverage.glsl"

uniform sampler2D u_resolved;
uniform vec2 u_resolvedSize;

varying vec2 v_UV;

float matteNear(vec2 place, float radius) {
    float level = log2(radius * min(u_resolvedSize.x, u_resolvedSize.y));
    return texture2DLod(u_resolved, IN_PICTURE(place), level).a;
}

#include "shadow.glsl"

void main() {
    gl_FragColor = fragment(vec4(0.0, 0.0, 0.0, shadowAt(v_UV)), v_UV);
}
