# AR on a printed card. It runs as it is on a simulated camera. For the real thing, print the card
# (`alphastage marker card -o card.pdf`) and add --webcam. Press D to see the tracking.
background: simulator
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
anchors:
  card: {image: ../assets/card.jpg, width: 0.09}
objects:
  - name: hologram
    anchor: card
    video: ../assets/hologram.mp4
    width: 0.11
    rotation: [90, 0, 0]        # stands it up on the card
    position: [0, 0, 0.048]
    billboard: upright
    keyframes:
      - {time: 0, opacity: 0}
      - {time: 0.6, opacity: 1}
  - name: flame
    anchor: card
    video: ../assets/flame.mp4
    width: 0.04
    rotation: [90, 0, 0]
    position: [0.03, -0.045, 0.026]
