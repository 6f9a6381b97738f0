// An XR-Frame effect: a clip with its matte on the right, tinted and rippling over time.
const xr = wx.getXrFrameSystem();

xr.registerEffect("ripple", (scene) => scene.createEffect({
  name: "ripple",
  properties: [
    { key: "u_tint", type: xr.EUniformType.FLOAT3, default: [1, 1, 1] },
    { key: "u_ripple", type: xr.EUniformType.FLOAT, default: [0.01] },
  ],
  images: [{ key: "u_videoMap", default: "black" }],
  defaultRenderQueue: 2500,
  passes: [{
    lightMode: "ForwardBase",
    useMaterialRenderStates: true,
    shaders: [0, 1],
    renderStates: {
      blendOn: true,
      blendSrc: xr.EBlendFactor.SRC_ALPHA,
      blendDst: xr.EBlendFactor.ONE_MINUS_SRC_ALPHA,
      cullOn: false,
      depthWrite: false,
    },
  }],
  shaders: [`#version 100
    attribute vec3 a_position;
    attribute highp vec2 a_texCoord;
    uniform mat4 u_world, u_view, u_projection;
    varying highp vec2 v_UV;

    void main() {
      v_UV = a_texCoord;
      gl_Position = u_projection * u_view * u_world * vec4(a_position, 1.0);
    }`, `#version 100
    precision mediump float;
    uniform sampler2D u_videoMap;
    uniform highp float u_gameTime;
    uniform vec3 u_tint;
    uniform float u_ripple;
    varying highp vec2 v_UV;

    void main() {
      float x = clamp(v_UV.x + u_ripple * sin(30.0 * v_UV.y + 5.0 * u_gameTime), 0.01, 0.99);
      vec3 colour = texture2D(u_videoMap, vec2(0.5 * x, v_UV.y)).rgb;
      float alpha = texture2D(u_videoMap, vec2(0.5 + 0.5 * x, v_UV.y)).r;
      gl_FragData[0] = vec4(colour * u_tint, alpha);
    }`],
}));
