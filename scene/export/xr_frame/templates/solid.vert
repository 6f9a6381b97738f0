uniform highp mat4 u_world;
uniform highp mat4 u_view;
uniform highp mat4 u_projection;

attribute vec3 a_position;
attribute vec3 a_normal;
#ifdef HAS_TANGENT
attribute vec4 a_tangent;
#endif
#ifdef HAS_COLOR_0
attribute vec3 a_color;
#endif
#ifdef HAS_TEXCOORD_0
attribute vec2 a_texCoord;
#endif
#ifdef HAS_TEXCOORD_1
attribute vec2 a_texCoord_1;
#endif
#ifdef HAS_TEXCOORD_2
attribute vec2 a_texCoord_2;
#endif
#ifdef HAS_TEXCOORD_3
attribute vec2 a_texCoord_3;
#endif

#include "solid.glsl"
#include "morphs"

// XR-Frame supplies the joints, in one of two ways, and they lead straight to the world.
#ifdef WX_SKINNED
attribute vec4 a_boneIndices;
attribute vec4 a_weights;
#ifdef HAS_JOINTS_1
attribute vec4 a_boneIndices_1;
attribute vec4 a_weights_1;
#endif
#ifdef WX_USE_BONE_MATRIX_TEXTURE
uniform highp sampler2D u_boneMatrixTexture;
vec4 column(float number, float across) {
    return texture2D(u_boneMatrixTexture, vec2(across, (number + 0.5) / float(WX_BONE_NUM)));
}
mat4 joint(float number) {
    return mat4(column(number, 0.125), column(number, 0.375), column(number, 0.625), column(number, 0.875));
}
#else
uniform mat4 u_boneOffsetMatrix[WX_BONE_NUM];
mat4 joint(float number) {
    return u_boneOffsetMatrix[int(number)];
}
#endif
mat4 mixed(vec4 joints, vec4 weights) {
    return joint(joints.x) * weights.x + joint(joints.y) * weights.y
        + joint(joints.z) * weights.z + joint(joints.w) * weights.w;
}
#endif

void main() {
#ifndef SHADOW
    // A model that is never culled also reaches the shadow map's cameras, which alone have no perspective.
    gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    if (u_projection[2].w == 0.0) return;
#endif
    vec3 position = a_position;
    vec3 normal = a_normal;
    morph(position, normal);
    mat4 toWorld = u_world;
#ifdef WX_SKINNED
    toWorld = mixed(a_boneIndices, a_weights);
#ifdef HAS_JOINTS_1
    toWorld += mixed(a_boneIndices_1, a_weights_1);
#endif
#endif
    vec4 tangent = vec4(0.0);
    v_color = vec4(1.0);
    v_UV12 = v_UV34 = vec4(0.0);
#ifdef HAS_TANGENT
    tangent = a_tangent;
#endif
#ifdef HAS_COLOR_0
    v_color.rgb = a_color;
#endif
#ifdef HAS_TEXCOORD_0
    v_UV12.xy = a_texCoord;
#endif
#ifdef HAS_TEXCOORD_1
    v_UV12.zw = a_texCoord_1;
#endif
#ifdef HAS_TEXCOORD_2
    v_UV34.xy = a_texCoord_2;
#endif
#ifdef HAS_TEXCOORD_3
    v_UV34.zw = a_texCoord_3;
#endif
    // XR-Frame's front is clockwise, whatever a mirrored node or its AR camera does to the winding.
    mat4 lens = mat4(u_projection[0].xywz, u_projection[1].xywz, u_projection[2].xywz, vec4(0.0));
    float front = handedness(toWorld) * handedness(u_view) * handedness(lens);
    place(toWorld, position, normal, tangent, front);
}
