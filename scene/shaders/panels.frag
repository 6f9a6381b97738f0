uniform sampler2D u_picture;
varying vec2 v_UV;
varying vec4 v_colour;

void main() {
    gl_FragColor = v_colour * texture2D(u_picture, v_UV);
}
