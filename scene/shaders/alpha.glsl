// How a packed frame becomes a fragment. The desktop's shaders and the exported ones share this.

// Keeps sampling half a pixel inside a rectangle (left, top, right, bottom), off the other half.
vec2 within(vec4 rect, vec2 place) {
    return clamp(place, rect.xy + 0.5, rect.zw - 0.5);
}

// Returns alpha from a matte's colour, as a weighted sum of its channels.
float matteAlpha(vec3 matte, vec4 weights) {
    return clamp(dot(weights, vec4(matte, 1.0)), 0.0, 1.0);
}

// Fades premultiplied colour by `share`, and returns it in the form that its blend state expects.
vec4 blendable(vec4 colour, float share) {
#if defined(GLOW)
    // Light has no matte of its own. This alpha lets a transparent target carry it.
    return vec4(colour.rgb, max(colour.r, max(colour.g, colour.b))) * share;
#elif defined(PREMULTIPLIED) || defined(ATOP)
    // Dividing by alpha would clip the glows that are brighter than their matte.
    return colour * share;
#else
    return vec4(colour.rgb / max(colour.a, 0.0001), colour.a * share);
#endif
}

// Returns how far a UV reaches into a round corner: 0 outside the corner, and length 1 on the arc.
vec2 cornerReach(vec2 uv, vec2 radius) {
    return max(1.0 - min(uv, 1.0 - uv) / max(radius, 0.000001), 0.0);
}
