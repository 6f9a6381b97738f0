// Lays the unit quad over a rectangle of the target, given in clip space as corner and size.
uniform vec4 u_target;

attribute vec3 a_position;
attribute vec2 a_texCoord;

varying vec2 v_UV;

void main() {
    v_UV = a_texCoord;
    gl_Position = vec4(u_target.xy + a_texCoord * u_target.zw, a_position.z, 1.0);
}
