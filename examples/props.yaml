# Props, shadows, a camera move and a tap. Click the flame to put it out, and the box to light it.
background: "#aab4c4"
camera:
  look_at: [0, 0.5, 0]
  fov: 40
  keyframes:
    - {time: 0, position: [-1.2, 1.5, 2.6]}
    - {time: 4, position: [1.2, 1.3, 2.6], ease: ease-in-out}
objects:
  - {name: ground, plane: [4, 4], color: "#d8d2c4", rotation: [-90, 0, 0]}
  - name: plinth
    box: [0.5, 0.3, 0.5]
    color: "#7a5c8c"
    position: [0.55, 0.15, 0]
    shadow: true
    triggers: [{when: tap, do: show, target: flame}]
  - name: flame
    video: ../assets/flame.mp4
    height: 0.8
    position: [0.55, 0.64, 0]
    billboard: upright
    triggers: [{when: tap, do: hide}]
  - {image: ../assets/brazier.png, height: 0.9, position: [-0.5, 0.45, 0.2], shadow: true}
