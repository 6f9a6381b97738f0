# An AR business card. Print assets/business-card.jpg 9 cm wide and add --webcam to try it for real.
background: simulator
match: true   # Objects take on the camera's light, blur and grain.
page: {title: {en: My AR card, zh: 我的 AR 名片, ja: AR 名刺}}
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
anchors:
  card: {image: assets/business-card.jpg, width: 0.09}
objects:
  - anchor: card
    name: card
    children:
      - {name: shade, plane: [0.09, 0.054], color: "#14183a", opacity: 0.94}
      - {name: globe, video: assets/hologram.mp4, height: 0.046, position: [0.024, 0.002, 0.004]}
      - {name: flame, video: assets/flame.mp4, height: 0.046, position: [0.024, 0.002, 0.004], visible: false}
      - name: logo
        text: "Y"
        weight: bold
        fill: "#ff6b4a"
        size: [0.013, 0.013]
        radius: 0.0065
        position: [-0.033, 0.015, 0.004]
        motion: [pop-in, float]
      - {name: name, text: Your Name, weight: bold, size: [0.042, 0.01], position: [-0.019, 0.001, 0.002]}
      - text: Website
        fill: "#1650e8"
        size: [0.022, 0.008]
        position: [-0.029, -0.015, 0.002]
        triggers: [{when: tap, do: open, url: "https://example.com"}]
      - text: Swap
        fill: "#0d8577"
        size: [0.018, 0.008]
        position: [-0.007, -0.015, 0.002]
        triggers: [{when: tap, do: switch, target: [globe, flame]}]
      - {audio: assets/music.mp3, volume: 0.5, fade_in: 1}
