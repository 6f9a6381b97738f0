# A stamp hunt. Print the three stamp pictures 10 cm wide and add --webcam to try it for real.
background: {simulator: table, prints: in-turn}
page: {title: {en: Stamp hunt, zh: 集章打卡, ja: スタンプラリー}}
export: {fit_package: true}   # With no base_url, WeChat's 2 MB lowers the quality.
counters:
  stamps: {remember: true}   # A visitor's phone keeps it, with the `once` triggers that use it.
anchors:
  first: {image: assets/stamp-1.jpg, width: 0.1}
  second: {image: assets/stamp-2.jpg, width: 0.1}
  third: {image: assets/stamp-3.jpg, width: 0.1}
objects:
  - name: flame
    video: assets/flame.mp4
    anchor: first
    height: 0.1
    position: [0, 0, 0.04]
    billboard: true
    triggers: [{when: found, do: add, counter: stamps, once: true}]
  - name: globe
    video: assets/hologram.mp4
    anchor: second
    height: 0.1
    position: [0, 0, 0.04]
    billboard: true
    triggers: [{when: found, do: add, counter: stamps, once: true}]
  - name: sparks
    video: assets/sparks.mp4
    alpha: black
    anchor: third
    height: 0.1
    position: [0, 0, 0.04]
    billboard: true
    triggers: [{when: found, do: add, counter: stamps, once: true}]
  # On the screen, sizes and positions are shares of its shorter side.
  - {name: score, text: "Stamps {stamps}/3", screen: top, height: 0.09, fill: "#14183a"}
  - name: question
    screen: bottom
    visible: false
    triggers: [{when: reached, if: {counter: stamps, at_least: 3}, do: show, once: true}]
    children:
      - {name: ask, text: "What was on the second stamp?", fill: white, size: [0.8, 0.11], position: [0, 0.13, 0]}
      - name: right
        text: A globe
        fill: "#1650e8"
        size: [0.39, 0.11]
        position: [-0.205, 0, 0]
        triggers:
          - {when: tap, do: switch, target: [question, prize], if: {counter: stamps, at_least: 3}, once: true}
      - name: wrong
        text: A flame
        fill: "#1650e8"
        size: [0.39, 0.11]
        position: [0.205, 0, 0]
        triggers: [{when: tap, do: [show, restart], target: retry}]
      - {name: retry, text: Try again, fill: "#e8501a", size: [0.39, 0.11], position: [0.205, 0, 0], visible: false, end: 1.5}
  - name: prize
    text: You won! Claim your prize
    screen: center
    weight: bold
    color: "#14183a"
    fill: "#ffc233"
    width: 0.8
    visible: false
    motion: [pop-in, pulse]
    triggers: [{when: tap, do: open, url: "https://example.com"}]
taps: [{time: 13, object: right}]   # A render answers the question.
