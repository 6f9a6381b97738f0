// Places one tile of the shadow map on its ground.
uniform mat4 u_world;  // from the ground's space
uniform mat4 u_view;
uniform mat4 u_projection;
uniform vec4 u_patch;  // its corner and its size on the ground
uniform vec4 u_tile;  // the same in the map
uniform vec4 u_rugHeights;
uniform float u_onRugs;

attribute vec2 a_texCoord;

varying vec2 v_UV;
// These are in shares of the patch, and the eye's height is in those of its longer side.
varying vec2 v_place;
varying vec3 v_eye;

void main() {
    v_UV = u_tile.xy + a_texCoord * u_tile.zw;
    v_place = a_texCoord;
    mat4 toEye = u_view * u_world;
    vec3 x = toEye[0].xyz * u_patch.z;
    vec3 y = toEye[1].xyz * u_patch.w;
    vec3 z = toEye[2].xyz * max(u_patch.z, u_patch.w);
    vec3 corner = (toEye * vec4(u_patch.xy, 0.0, 1.0)).xyz;
    v_eye = -corner * mat3(cross(y, z), cross(z, x), cross(x, y)) / dot(cross(x, y), z);
    vec4 seen = u_view * (u_world * vec4(u_patch.xy + a_texCoord * u_patch.zw, 0.0, 1.0));
    // A step toward the eye keeps its pixels, and shows it on a box's top or an occluder in its plane.
    // It goes on as far as the lowest rug, which covers the foot of a box.
    vec2 lower = min(u_rugHeights.xy, u_rugHeights.zw);
    float lift = clamp(u_onRugs * min(lower.x, lower.y) / v_eye.z, 0.0, 0.5);
    gl_Position = u_projection * vec4(0.9995 * (1.0 - lift) * seen.xyz, 1.0);
}
