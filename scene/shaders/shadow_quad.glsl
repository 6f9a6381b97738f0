// Gives a quad's texel of the shadow map. The including shader defines `matteAt`.
#include "shadow_cast.glsl"

varying vec4 v_texel;
varying vec2 v_height;

vec4 quadShadow(vec2 uv) {
    vec2 texels = inversesqrt(max(v_texel.xy * v_texel.xy + v_texel.zw * v_texel.zw, 1e-16));
    vec2 inside = clamp(uv * texels + 0.5, 0.0, 1.0) + clamp((1.0 - uv) * texels + 0.5, 0.0, 1.0);
    float covered = (inside.x - 1.0) * (inside.y - 1.0);
#ifdef FRAMED
    vec2 reach = cornerReach(uv, u_corner);
    if (min(min(reach.x, reach.y), u_corner.x) > 0.0) {
        vec2 slope = normalize(reach) * sign(uv - 0.5) / u_corner;
        float perTexel = length(vec2(dot(slope, v_texel.xy), dot(slope, v_texel.zw)));
        covered = min(covered, clamp((1.0 - length(reach)) / perTexel + 0.5, 0.0, 1.0));
    }
#endif
    // What is below the ground casts nothing.
    covered = min(covered, clamp(v_height.x / max(v_height.y, 1e-8) + 0.5, 0.0, 1.0));
    return shadowOf(covered * matteAt(uv, v_texel.xy, v_texel.zw), v_height.x, gl_FragCoord.xy);
}
