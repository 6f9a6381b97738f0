// Both keys return premultiplied colour. media/alpha/keying.py has the same formulas.
#ifdef BLACK_KEY
uniform vec2 u_key;  // threshold, softness

vec4 keyed(vec3 rgb) {
    float total = dot(floor(rgb * 255.0 + 0.5), vec3(1.0 / 255.0));
    float alpha = u_key.y > 0.0 ? clamp((total - u_key.x) / u_key.y, 0.0, 1.0) : step(u_key.x, total);
    return vec4(rgb, 1.0) * alpha;
}
#endif

#ifdef CHROMA_KEY
uniform vec4 u_key;  // tolerance, softness, spill, the subject's own tint
uniform vec3 u_keyColour;

vec2 colourDifference(vec3 rgb) {
    return vec2(dot(rgb, vec3(-0.168736, -0.331264, 0.5)), dot(rgb, vec3(0.5, -0.418688, -0.081312)));
}

// Returns how much of a colour is the screen's: 1 for the key colour, and 0 or less for grey.
float screenShare(vec3 rgb) {
    vec2 along = colourDifference(u_keyColour);
    along /= max(dot(along, along), 1e-6);
    vec2 own = colourDifference(rgb);
    return dot(own, along) - abs(dot(own, vec2(-along.y, along.x)));
}

vec4 keyed(vec3 rgb) {
    float share = screenShare(rgb);
    float alpha = clamp((1.0 - u_key.x - share) / u_key.y, 0.0, 1.0);
    float through = clamp(share - u_key.w, 0.0, 1.0 - alpha);
    vec3 colour = (rgb - through * u_keyColour) * alpha / max(1.0 - through, 1e-4);
    float tint = max(screenShare(colour) - u_key.w * alpha, 0.0) * u_key.z;
    colour -= tint * (u_keyColour - dot(u_keyColour, vec3(0.299, 0.587, 0.114)));
    return vec4(clamp(colour, 0.0, alpha), alpha);
}
#endif
