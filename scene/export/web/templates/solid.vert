#define u_view viewMatrix
#define u_projection projectionMatrix

#include <morphtarget_pars_vertex>
#include <skinning_pars_vertex>
#include "solid.glsl"

#ifdef MORE_JOINTS
attribute vec4 joints_1;
attribute vec4 weights_1;
#endif

#ifdef USE_SKINNING
mat4 mixed(vec4 joints, vec4 weights) {
    return getBoneMatrix(joints.x) * weights.x + getBoneMatrix(joints.y) * weights.y
        + getBoneMatrix(joints.z) * weights.z + getBoneMatrix(joints.w) * weights.w;
}
#endif

void main() {
    vec3 transformed = position;
    vec3 objectNormal = normal;
    #include <morphnormal_vertex>
    #include <morphtarget_vertex>
    mat4 toWorld = modelMatrix;
#ifdef USE_SKINNING
    mat4 skin = mixed(skinIndex, skinWeight);
#ifdef MORE_JOINTS
    // The loader has scaled the first four weights to sum to 1.
    skin = skin * (1.0 - dot(weights_1, vec4(1.0))) + mixed(joints_1, weights_1);
#endif
    toWorld *= bindMatrixInverse * skin * bindMatrix;
#endif
    v_color = vec4(1.0);
#ifdef USE_COLOR_ALPHA
    v_color = color;
#endif
    v_UV12 = vec4(uv, 0.0, 0.0);
    v_UV34 = vec4(0.0);
#ifdef USE_UV1
    v_UV12.zw = uv1;
#endif
#ifdef USE_UV2
    v_UV34.xy = uv2;
#endif
#ifdef USE_UV3
    v_UV34.zw = uv3;
#endif
    vec4 along = vec4(0.0);
#ifdef USE_TANGENT
    along = tangent;
#endif
    // To draw only the backs, three.js makes them the fronts.
#ifdef FLIP_SIDED
    float front = -1.0;
#else
    float front = 1.0;
#endif
    place(toWorld, transformed, objectNormal, along, front);
}
