uniform mat4 u_world;
uniform mat4 u_view;
uniform mat4 u_projection;
uniform float u_front;

attribute vec3 a_position;
attribute vec3 a_normal;
attribute vec4 a_tangent;
attribute vec4 a_color;
attribute vec4 a_UV12;
attribute vec4 a_UV34;

#ifdef SHADOW
#include "shadow_solid.glsl"
#else
#include "solid.glsl"
#endif

#ifdef SKINNED
// A row of three texels for each joint, since a large skeleton does not fit in uniforms.
uniform sampler2D u_joints;
uniform float u_jointCount;

attribute vec4 a_joints;
attribute vec4 a_weights;
attribute vec4 a_moreJoints;
attribute vec4 a_moreWeights;

mat4 joint(float number) {
    float row = (number + 0.5) / u_jointCount;
    vec4 x = texture2DLod(u_joints, vec2(0.17, row), 0.0);
    vec4 y = texture2DLod(u_joints, vec2(0.5, row), 0.0);
    vec4 z = texture2DLod(u_joints, vec2(0.83, row), 0.0);
    return mat4(x.x, y.x, z.x, 0.0, x.y, y.y, z.y, 0.0, x.z, y.z, z.z, 0.0, x.w, y.w, z.w, 1.0);
}

mat4 mixed(vec4 joints, vec4 weights) {
    return joint(joints.x) * weights.x + joint(joints.y) * weights.y
        + joint(joints.z) * weights.z + joint(joints.w) * weights.w;
}

mat4 toModel() {
    mat4 matrix = mixed(a_joints, a_weights);
    if (a_moreWeights.x > 0.0) matrix += mixed(a_moreJoints, a_moreWeights);
    return matrix;
}
#else
uniform mat4 u_part;

mat4 toModel() {
    return u_part;
}
#endif

void main() {
    v_color = a_color;
    v_UV12 = a_UV12;
    v_UV34 = a_UV34;
    place(u_world * toModel(), a_position, a_normal, a_tangent, u_front);
}
