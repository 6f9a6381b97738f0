# A poster that comes alive. Print assets/card.jpg 42 cm wide and add --webcam to try it for real.
background: {simulator: wall}
match: true   # Objects take on the camera's light, blur and grain.
page: {title: {en: Living poster, zh: 会动的海报, ja: 動くポスター}}
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
anchors:
  poster: {image: assets/card.jpg, width: 0.42, replay: true}
objects:
  - anchor: poster
    name: poster
    keyframes: [{time: 0, opacity: 0}, {time: 0.8, opacity: 1}]
    children:
      - {name: night, plane: [0.42, 0.56], color: "#05061a", opacity: 0.55}
      # `fit` with no size covers the print. Put your own clip here, of any shape.
      - {video: assets/sparks.mp4, alpha: opaque, blend: add, fit: cover}
      - {video: assets/flame.mp4, height: 0.24, position: [-0.089, 0.002, 0.01]}
      - {video: assets/hologram.mp4, width: 0.26, position: [0.073, 0.055, 0.02], motion: float}
      - text: Get tickets
        fill: "#e8501a"
        weight: bold
        height: 0.05
        position: [0.06, -0.2, 0.02]
        start: 1
        motion: [pop-in, pulse]
        triggers: [{when: tap, do: open, url: "https://example.com"}]
