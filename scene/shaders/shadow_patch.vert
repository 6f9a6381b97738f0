// Places one tile of the shadow map on its ground.
uniform mat4 u_world;  // from the ground's space
uniform mat4 u_view;
uniform mat4 u_projection;
uniform vec4 u_patch;  // its corner and its size on the ground
uniform vec4 u_tile;  // the same in the map

attribute vec2 a_texCoord;

varying vec2 v_UV;

void main() {
    v_UV = u_tile.xy + a_texCoord * u_tile.zw;
    vec4 seen = u_view * (u_world * vec4(u_patch.xy + a_texCoord * u_patch.zw, 0.0, 1.0));
    // A step toward the eye keeps its pixels, and shows it on a box's top or an occluder in its plane.
    gl_Position = u_projection * vec4(0.9995 * seen.xyz, 1.0);
}
