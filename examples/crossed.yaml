# Two crossed quads give a flame some body from every side, here in front of a photo.
output: {size: [1280, 720]}
background: ../assets/wall.jpg
objects:
  - name: fire
    keyframes:
      - {time: 0, rotation: [0, 0, 0]}
      - {time: 4, rotation: [0, 90, 0]}
    children:
      - video: ../assets/flame.mp4
      - {video: ../assets/flame.mp4, rotation: [0, 90, 0]}
