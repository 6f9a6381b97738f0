uniform mat4 u_world;
uniform mat4 u_view;
uniform mat4 u_projection;
uniform mat4 u_normalMatrix;

attribute vec3 a_position;
attribute vec3 a_normal;
attribute vec2 a_texCoord;
attribute vec4 a_color;

varying vec3 v_position;
varying vec3 v_normal;
varying vec2 v_UV;
varying vec4 v_color;

void main() {
    vec4 world = u_world * vec4(a_position, 1.0);
    v_position = world.xyz;
    v_normal = (u_normalMatrix * vec4(a_normal, 0.0)).xyz;
    v_UV = a_texCoord;
    v_color = a_color;
    gl_Position = u_projection * u_view * world;
}
