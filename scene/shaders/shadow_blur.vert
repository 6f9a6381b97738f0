// Covers the used part of one level of the shadow map.
uniform vec2 u_used;

attribute vec2 a_texCoord;

varying vec2 v_UV;

void main() {
    v_UV = a_texCoord * u_used;
    gl_Position = vec4(2.0 * v_UV - 1.0, 0.0, 1.0);
}
