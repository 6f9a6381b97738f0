# yaml-language-server: $schema=docs/scene.schema.json
# The demo: one clip for each basic effect. Drag to orbit, and press H for the keys.
camera:
  position: [0.45, 1.2, 3.35]
  look_at: [0, 0.92, 0]
  fov: 42
background: "#0b0d14"
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.

objects:
  - name: wall
    image: assets/wall.jpg
    width: 6.6
    position: [0, 1.65, -1.7]
  - name: floor
    image: assets/floor.jpg
    width: 4.4
    rotation: [-90, 0, 0]

  - name: hologram
    video: assets/hologram.mp4
    alpha: bottom                                 # colour above, matte below
    width: 1.8
    position: [0, 0.9, 0]

  - name: left brazier
    position: [-1.2, 0, 0.15]
    children: &brazier
      - name: sparks
        video: assets/sparks.mp4
        alpha: black                              # black is clear
        width: 1.1
        position: [0, 1.28, -0.04]
      - name: flame
        video: assets/flame.mp4
        alpha: right                              # colour left, matte right
        width: 0.75
        position: [0, 1.21, -0.02]
      - name: bowl
        image: assets/brazier.png
        width: 0.5
        position: [0, 0.375, 0]
  - name: right brazier
    position: [1.2, 0, 0.15]
    children: *brazier
