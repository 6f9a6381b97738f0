// One filter of model/video/matte_filters.py. media/alpha/refine.py has the same formulas.
// A place is in this pass's pixels. A layer's `Map` turns it into a UV, and its `Rect` bounds that.
uniform vec4 u_area;  // the corner and the size of the target, in places
uniform vec2 u_size;

uniform sampler2D u_image;
uniform vec4 u_imageMap;
uniform vec4 u_imageRect;

#if defined(WITH_ALPHA) || defined(MULTIPLIED)
uniform sampler2D u_matte;
uniform vec4 u_matteMap;
uniform vec4 u_matteRect;
#endif

#ifdef WITH_ALPHA
uniform sampler2D u_fill;
uniform vec4 u_fillMap;
uniform vec4 u_fillRect;
#endif

#ifdef TAPS
uniform vec4 u_taps[TAPS];  // an offset and a weight
#endif

varying vec2 v_UV;

vec4 read(sampler2D layer, vec4 map, vec4 rect, vec2 place) {
    return texture2D(layer, clamp(map.xy + place * map.zw, rect.xy, rect.zw));
}

vec4 image(vec2 place) {
    return read(u_image, u_imageMap, u_imageRect, place);
}

void main() {
    vec2 place = clamp(floor(u_area.xy + v_UV * u_area.zw) + 0.5, vec2(0.5), u_size - 0.5);
#if defined(EXTREME)
    float own = image(place).a;
    float moved = own;
    for (int i = 0; i < TAPS; i++) {
        vec2 there = place + u_taps[i].xy;
        float alpha = image(there).a;
#ifdef FRAMED
        alpha *= float(there == clamp(there, vec2(0.0), u_size));
#endif
#ifdef GROWS
        moved = max(moved, alpha);
#else
        moved = min(moved, alpha);
#endif
    }
    gl_FragColor = vec4(mix(own, moved, u_taps[0].z));
#elif defined(TAPS)
    vec4 total = vec4(0.0);
    for (int i = 0; i < TAPS; i++) {
        total += image(place + u_taps[i].xy) * u_taps[i].z;
    }
    gl_FragColor = total;
#elif defined(WITH_ALPHA)
    vec4 pixel = image(place);
    float alpha = read(u_matte, u_matteMap, u_matteRect, place).a;
    vec4 fill = read(u_fill, u_fillMap, u_fillRect, place);
    float kept = pixel.a > 0.0 ? min(alpha / pixel.a, 1.0) : 1.0;
    vec4 gained = min(fill / max(fill.a, 1e-7), 1.0) * max(alpha - pixel.a, 0.0);
    gl_FragColor = min(pixel * kept + gained, 1.0);
#elif defined(MULTIPLIED)
    gl_FragColor = image(place) * read(u_matte, u_matteMap, u_matteRect, place).a;
#else
    gl_FragColor = image(place);
#endif
}
