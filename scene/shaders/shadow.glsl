// Lays a clip's matte on the ground, blurred and faded by the height of the part that casts it.
// The including shader defines `matteNear`, which returns the matte's mean over about a radius.

const float margin = 1.25;  // SHADOW_MARGIN in model/item.py

float shadowAt(vec2 onQuad) {
    vec2 uv = (onQuad - 0.5) * margin + 0.5;
    float height = clamp(1.0 - uv.y, 0.0, 1.0);
    float radius = mix(0.025, 0.07, height);
    float matte = 0.0;
    for (int i = 0; i < 6; i++) {
        vec2 place = uv + radius * vec2(cos(1.047 * float(i)), sin(1.047 * float(i)));
        vec2 inside = smoothstep(-radius, radius, min(place, 1.0 - place));
#ifdef FRAMED
        float beyond = (length(cornerReach(place, u_corner)) - 1.0) * min(u_corner.x, u_corner.y);
        inside.x *= u_corner.x > 0.0 ? 1.0 - smoothstep(-radius, radius, beyond) : 1.0;
#endif
        matte += matteNear(place, radius) * inside.x * inside.y;
    }
    return matte / 6.0 * (1.0 - 0.55 * height);
}
