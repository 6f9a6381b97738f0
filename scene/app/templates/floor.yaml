# A figure on the floor. Add --webcam, or --background with a photo or footage of a room.
background: {simulator: room}
match: true   # Objects take on the camera's light, blur and grain.
page: {title: {en: In your room, zh: 来到你的房间, ja: あなたの部屋に}}
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
anchors:
  # On a web page, `movable` lets the visitor drag, turn and resize what stands here.
  ground: {plane: floor, camera_height: 1.4, movable: true}
objects:
  - anchor: ground
    name: ground
    children:
      - {name: circle, image: assets/floor.jpg, width: 1.3, crop: [0.2, 0.2, 0.2, 0.2], radius: 0.65, rotation: [-90, 0, 0]}
      # Put your own transparent clip here. Its centre is half its height above the floor.
      - name: figure
        video: assets/hologram.mp4
        height: 1.2
        position: [0, 0.6, 0]
        billboard: upright
        shadow: true
        triggers: [{when: tap, do: toggle}]
      - {text: Hello, outline: black, weight: bold, height: 0.2, position: [0, 1.35, 0], billboard: true, motion: [pop-in, float]}
