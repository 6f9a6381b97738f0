// Draws the matte of a resolved, mipmapped picture into the shadow map.
#extension GL_ARB_shader_texture_lod : require
#include "alpha.glsl"

uniform sampler2D u_resolved;
uniform vec2 u_resolvedSize;
uniform vec4 u_window;
uniform vec2 u_corner;

varying vec2 v_UV;

// Two taps lie along a texel's longer side, since a high light shortens a standing figure.
float matteAt(vec2 uv, vec2 across, vec2 up) {
    vec2 pixels = u_window.zw * u_resolvedSize;
    vec2 spans = vec2(length(across * pixels), length(up * pixels));
    vec2 stride = 0.25 * (spans.x > spans.y ? across : up);
    float level = log2(max(min(spans.x, spans.y), 0.5 * max(spans.x, spans.y)));
    vec4 places = u_window.xyxy + clamp(vec4(uv - stride, uv + stride), 0.0, 1.0) * u_window.zwzw;
    return 0.5 * (texture2DLod(u_resolved, places.xy, level).a + texture2DLod(u_resolved, places.zw, level).a);
}

#include "shadow_quad.glsl"

void main() {
    gl_FragColor = quadShadow(v_UV);
}
