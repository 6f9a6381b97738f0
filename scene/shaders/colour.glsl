// BT.2100 signal to sRGB. model/video/colour.py holds the same curve.
#if defined(HLG) || defined(PQ)
vec3 toneMap(vec3 signal) {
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
    const mat3 toBt709 = mat3(
        1.6605, -0.1246, -0.0182,
        -0.5876, 1.1329, -0.1006,
        -0.0728, -0.0083, 1.1187);
    const float referenceWhite = 203.0;
    const float knee = 0.6;
    vec3 light = max(toBt709 * nits / referenceWhite, 1e-9);
    float peak = max(max(light.r, light.g), max(light.b, knee));
    float excess = peak - knee;
    light *= (knee + excess / (1.0 + excess / (1.0 - knee))) / peak;
    return pow(light, vec3(1.0 / 2.2));
}
#endif
