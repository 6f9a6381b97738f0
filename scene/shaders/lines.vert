attribute vec2 a_place;
attribute vec3 a_colour;

varying vec3 v_colour;

void main() {
    v_colour = a_colour;
    gl_Position = vec4(2.0 * a_place - 1.0, 0.0, 1.0);
}
