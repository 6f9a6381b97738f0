// Applies the director's state to the elements of index.wxml on every tick.
require("./effects/index.js");
const settings = require("../../settings.js");
const { Director } = require("./director.js");
const data = require("./scene-data.js");

const xr = wx.getXrFrameSystem();

class Stage {
  /** @param {import("XrFrame").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.director = new Director(data);
    this.players = new Map();
    data.anchors.forEach(({ name }, number) => {
      if (!data.tracked) return;
      const { markerScale } = settings;
      this.transform(`marker-scale-${number}`).scale.setValue(markerScale, markerScale, markerScale);
      scene.getElementById(`tracker-${number}`).event.add("ar-tracker-switch", (isFound) => {
        if (isFound) this.director.found(name);
        else this.director.lost(name);
      });
    });
    data.objects.forEach((object, index) => {
      const shape = scene.getElementById(`shape-${index}`);
      if (shape) shape.event.add("touch-shape", () => this.director.tap(index));
      if ("player" in object && !this.players.has(object.player)) {
        this.players.set(object.player, { index, cue: this.director.clip(index).cue, plays: false });
      }
    });
    scene.event.add("tick", (milliseconds) => this.tick(milliseconds / 1000));
  }

  /** @param {string} id */
  transform(id) {
    return this.scene.getElementById(id).getComponent(xr.Transform);
  }

  /** @param {number} seconds */
  tick(seconds) {
    this.director.advance(seconds);
    data.objects.forEach((object, index) => this.place(index, object));
    this.players.forEach((player, number) => this.play(player, number));
    for (const [id, track] of Object.entries({ camera: data.camera.position, "look-at": data.camera.look_at })) {
      if (data.tracked || track.length < 2) continue;
      const [x, y, z] = Director.valueAt(track, this.director.time);
      this.transform(id).position.setValue(x, y, z);
    }
  }

  /** @param {number} index */
  place(index, object) {
    const transform = this.transform(`object-${index}`);
    for (const [property, unit] of Object.entries({ position: 1, rotation: Math.PI / 180, scale: 1 })) {
      const value = this.director.value(index, property);
      if (value) transform[property].setValue(value[0] * unit, value[1] * unit, value[2] * unit);
    }
    const opacity = this.director.opacity(index);
    transform.visible = opacity > 0;
    const shape = this.scene.getElementById(`shape-${index}`);
    const mesh = shape && shape.getComponent(xr.Mesh);
    if (mesh) mesh.material.setFloat("u_objectOpacity", opacity);
    if (object.animation) shape.getComponent(xr.Animator).pauseToFrame(object.animation.name, this.director.progress(index));
  }

  /** @param {number} number */
  play(player, number) {
    /** @type {import("XrFrame").VideoTexture} */
    const video = this.scene.assets.getAsset("video-texture", `clip${number}`);
    const { time, cue, audible, ...clip } = this.director.clip(player.index);
    const plays = clip.plays && audible;
    if (plays && (!player.plays || cue !== player.cue)) {
      const started = video.state === xr.EVideoState.Paused ? video.resume() : video.play();
      if (cue !== player.cue) started.then(() => video.seek(time));
      player.cue = cue;
    } else if (!plays && player.plays && !clip.isOver) {
      video.pause();
    }
    player.plays = plays;
  }
}

Component({
  data: { loaded: false, showOutline: settings.showOutline },

  methods: {
    onReady({ detail }) {
      Object.assign(this, { scene: detail.value });
    },

    onLoaded() {
      // The objects exist only once `loaded` has reached the markup.
      this.setData({ loaded: true }, () => Object.assign(this, { stage: new Stage(this["scene"]) }));
    },
  },
});
