// Applies an object's own grade (GRADED), and then the camera's light (LIT), on every platform.

#ifdef GRADED
uniform mediump vec4 u_objectTint;  // and in w, the saturation
uniform mediump float u_objectGain;  // of linear light: two to the power of the exposure

mediump vec3 objectGrade(mediump vec3 rgb) {
    if (u_objectGain != 1.0) {
        mediump vec3 light = mix(rgb / 12.92, pow((rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, rgb));
        light = clamp(light * u_objectGain, 0.0001, 1.0);
        rgb = mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
    }
    // The tint comes last, so that it colours what has been made grey.
    rgb = mix(vec3(dot(rgb, vec3(0.2126, 0.7152, 0.0722))), rgb, u_objectTint.w);
    return clamp(rgb, 0.0, 1.0) * u_objectTint.rgb;
}
#endif

#ifdef LIT
// Its columns are the control points of `Appearance.light`. The first's w is the saturation lost.
uniform mediump mat4 u_objectLight;

mediump vec3 cameraLight(mediump vec3 rgb) {
    rgb = mix(rgb, vec3(dot(rgb, vec3(0.2126, 0.7152, 0.0722))), u_objectLight[0].w);
    mediump vec3 rest = 1.0 - rgb;
    mediump vec3 low = u_objectLight[0].rgb * rest + u_objectLight[1].rgb * 3.0 * rgb;
    mediump vec3 high = u_objectLight[2].rgb * 3.0 * rest + u_objectLight[3].rgb * rgb;
    return clamp(low * rest * rest + high * rgb * rgb, 0.0, 1.0);
}
#endif

// Takes and returns straight colour. `glow` is the share of it that shines by itself, and is not lit.
mediump vec3 objectColour(mediump vec3 rgb, mediump float glow) {
#ifdef GRADED
    rgb = objectGrade(rgb);
#endif
#ifdef LIT
    rgb = mix(cameraLight(rgb), rgb, glow);
#endif
    return rgb;
}

// Takes and returns premultiplied colour. What is brighter than its matte is a glow.
mediump vec4 objectColour(mediump vec4 colour) {
#if defined(GRADED) || defined(LIT)
    mediump float peak = max(max(colour.a, 0.0001), max(colour.r, max(colour.g, colour.b)));
    colour.rgb = objectColour(colour.rgb / peak, 1.0 - colour.a / peak) * peak;
#endif
    return colour;
}
