// The part of a solid's vertex shader that every platform shares. Each poses the vertex its own way.
uniform mat4 u_toLight;  // from the world to the space that the environment is fixed in

varying vec4 v_toEye;  // and in w, whether gl_FrontFacing means the front (1) or the back (-1)
varying vec3 v_normal;
varying vec4 v_tangent;
varying vec4 v_color;
varying vec4 v_UV12;
varying vec4 v_UV34;

mat3 axesOf(mat4 matrix) {
    return mat3(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz);
}

// Returns -1 for a matrix that mirrors, and 1 for any other.
float handedness(mat4 matrix) {
    return dot(cross(matrix[0].xyz, matrix[1].xyz), matrix[2].xyz) < 0.0 ? -1.0 : 1.0;
}

vec3 direction(vec3 vector) {
    return vector / max(length(vector), 1e-18);
}

// Sets gl_Position and the varyings that lighting needs.
void place(mat4 toWorld, vec3 position, vec3 normal, vec4 tangent, float front) {
    vec4 seen = u_view * (toWorld * vec4(position, 1.0));
    mat3 toLight = axesOf(u_toLight);
    mat3 axes = toLight * axesOf(toWorld);
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    float side = handedness(u_toLight) * handedness(toWorld);
    v_toEye = vec4(toLight * (-seen.xyz * axesOf(u_view)), front);
    v_normal = direction(cofactors * normal) * side;
    v_tangent = vec4(direction(axes * tangent.xyz), tangent.w * side);
    gl_Position = u_projection * seen;
}
