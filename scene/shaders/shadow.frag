// A clip's matte laid on the ground. It blurs and fades with the height of what casts it.
#extension GL_ARB_shader_texture_lod : require
#define SQUARE_CORNERS
#include "alpha.glsl"
#include "coverage.glsl"

uniform sampler2D u_resolved;
uniform vec2 u_resolvedSize;

varying vec2 v_UV;

const float margin = 1.25;  // SHADOW_MARGIN in model/item.py

void main() {
    vec2 uv = (v_UV - 0.5) * margin + 0.5;
    float height = clamp(1.0 - uv.y, 0.0, 1.0);
    float radius = mix(0.025, 0.07, height);
    float level = log2(radius * min(u_resolvedSize.x, u_resolvedSize.y));
    float matte = 0.0;
    for (int i = 0; i < 6; i++) {
        vec2 place = uv + radius * vec2(cos(1.047 * float(i)), sin(1.047 * float(i)));
        vec2 inside = smoothstep(-radius, radius, min(place, 1.0 - place));
#ifdef FRAMED
        float beyond = (length(cornerReach(place, u_corner)) - 1.0) * min(u_corner.x, u_corner.y);
        inside.x *= u_corner.x > 0.0 ? 1.0 - smoothstep(-radius, radius, beyond) : 1.0;
#endif
        matte += texture2DLod(u_resolved, IN_PICTURE(place), level).a * inside.x * inside.y;
    }
    gl_FragColor = fragment(vec4(0.0, 0.0, 0.0, matte / 6.0 * (1.0 - 0.55 * height)), v_UV);
}
