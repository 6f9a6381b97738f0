// Shows a premultiplied picture in the window. With CHECKS, a checkerboard is behind it.
uniform sampler2D u_picture;

varying vec2 v_UV;

void main() {
    gl_FragColor = texture2D(u_picture, v_UV);
#ifdef CHECKS
    vec2 square = floor(gl_FragCoord.xy / 16.0);
    float grey = 0.4 + 0.2 * mod(square.x + square.y, 2.0);
    gl_FragColor += vec4(vec3(grey), 1.0) * (1.0 - gl_FragColor.a);
#endif
}
