// Converts wide primaries and BT.2100 signals to sRGB. model/video/colour.py holds the same curves.

#if defined(HLG) || defined(PQ)
uniform mat4 u_gamut;

vec3 asSrgb(vec3 signal) {
    signal = max(signal, 1e-6);
#ifdef PQ
    vec3 root = pow(signal, vec3(1.0 / 78.84375));
    vec3 ratio = max(root - 0.8359375, 1e-9) / (18.8515625 - 18.6875 * root);
    vec3 nits = 10000.0 * pow(ratio, vec3(1.0 / 0.1593017578125));
#else
    vec3 bright = (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12.0;
    vec3 scene = mix(signal * signal / 3.0, bright, step(0.5, signal));
    vec3 nits = 1000.0 * scene * pow(dot(scene, vec3(0.2627, 0.678, 0.0593)), 0.2);
#endif
    const float referenceWhite = 203.0;
    const float knee = 0.6;
    vec3 light = max((u_gamut * vec4(nits, 0.0)).rgb / referenceWhite, 1e-9);
    float peak = max(max(light.r, light.g), max(light.b, knee));
    float excess = peak - knee;
    light *= (knee + excess / (1.0 + excess / (1.0 - knee))) / peak;
    return pow(light, vec3(1.0 / 2.2));
}
#elif defined(WIDE)
uniform mat4 u_gamut;

vec3 asSrgb(vec3 signal) {
    vec3 light = mix(signal / 12.92, pow((signal + 0.055) / 1.055, vec3(2.4)), step(0.04045, signal));
    light = clamp((u_gamut * vec4(light, 0.0)).rgb, 1e-9, 1.0);
    return mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}
#endif
