// Adds a camera's noise to premultiplied colour. render/grain.py makes the inputs.
uniform sampler2D u_noise;  // Alpha is shared by the three channels, and the others are their own.
uniform vec3 u_grain;  // the strength of the shared noise and of the other, and UVs for each pixel
uniform vec2 u_grainOffset;

vec4 withGrain(vec4 colour) {
    vec4 noise = texture2D(u_noise, gl_FragCoord.xy * u_grain.z + u_grainOffset) - 0.5;
    vec3 grain = noise.a * u_grain.x + (noise.rgb - dot(noise.rgb, vec3(1.0 / 3.0))) * u_grain.y;
    return vec4(clamp(colour.rgb + grain * colour.a, vec3(0.0), max(colour.rgb, colour.a)), colour.a);
}
