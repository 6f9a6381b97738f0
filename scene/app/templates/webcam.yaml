# You in your webcam. Run `alphastage models` once first, or let the window get them.
background: {webcam: 0, mirror: true}
match: true   # Objects take on the camera's light, blur and grain.
page: {title: {en: Magic mirror, zh: 魔镜, ja: 魔法の鏡}}
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
anchors:
  me: {face: forehead}
  palm: {hand: palm}
objects:
  # Metres from the forehead: +Y is up the face, and +Z out of it.
  - {name: halo, video: assets/hologram.mp4, anchor: me, height: 0.55, position: [0.2, 0, -0.3], billboard: true, behind: people}
  - name: greeting
    text: Hello!
    anchor: me
    outline: black
    weight: bold
    height: 0.06
    position: [0, 0.085, 0]
    motion: [pop-in, float]
    triggers: [{when: mouth-open, do: restart}]
  - name: flame
    video: assets/flame.mp4
    anchor: palm
    height: 0.22
    position: [0, 0.07, 0.02]
    billboard: true
    triggers: [{when: pinch, do: restart}]
