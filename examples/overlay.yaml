# An overlay for a video editor: render it to .mov, .webm or .png and the alpha is kept.
background: transparent
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
objects:
  - video: ../assets/hologram.mp4
    keyframes:
      - {time: 0, opacity: 0, scale: 0.6}
      - {time: 1, opacity: 1, scale: 1, ease: ease-out}
  - video: ../assets/sparks.mp4
    alpha: {mode: black, softness: 0.6}
    blend: add
    position: [0, 0, 0.05]
