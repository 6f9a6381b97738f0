# One clip drawn by the built-in shader, and by an XR-Frame effect. Edit ripple.js while it runs.
background: "#20242c"
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
objects:
  - {video: ../assets/flame.mp4, width: 1, position: [-0.6, 0, 0]}
  - name: rippled
    video: ../assets/flame.mp4
    width: 1
    position: [0.6, 0, 0]
    effect:
      file: ripple.js
      uniforms: {u_tint: [0.5, 1, 1], u_ripple: 0.03}
