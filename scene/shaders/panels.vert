// Places the editor's panels. Positions are in points from the top left.

uniform vec2 u_viewport;
attribute vec2 a_place;
attribute vec2 a_texCoord;
attribute vec4 a_colour;
varying vec2 v_UV;
varying vec4 v_colour;

void main() {
    v_UV = a_texCoord;
    v_colour = a_colour / 255.0;
    gl_Position = vec4((a_place / u_viewport - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}
