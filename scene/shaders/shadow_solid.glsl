// Stands in for solid.glsl in each platform's vertex shader, and lays the solid onto the shadow map.
#include "shadow_material.glsl"

uniform mat4 u_toMap;  // from the world to clip space, with the height as Z

float handedness(mat4 matrix) {
    return 1.0;
}

void place(mat4 toWorld, vec3 position, vec3 normal, vec4 tangent, float front) {
    vec4 laid = u_toMap * (toWorld * vec4(position, 1.0));
    v_height = laid.z;
    // The darkest is nearest, for a platform that keeps it by depth.
    gl_Position = vec4(laid.xy, 0.99 - 1.98 * stopped() * darknessAt(laid.z), 1.0);
}
