// Applies the director's state to the elements of index.wxml on every tick.
require("./effects/index.js");
const settings = require("../../settings.js");
const { Director } = require("./director.js");
const { pick } = require("./picking.js");
const { Solid } = require("./solids.js");
const data = require("./scene-data.js");
const solidData = require("./solid-data.js");

const xr = wx.getXrFrameSystem();
// A finger that moves further than this, in points, is dragging.
const TAP_SLOP = 10;

/**
 * WeChat opens no other program's address, so it is dialled or copied.
 * @param {string} link
 */
function follow(link) {
  if (link.startsWith("tel:")) wx.makePhoneCall({ phoneNumber: decodeURIComponent(link.slice(4)) });
  else wx.setClipboardData({ data: link.replace(/^mailto:([^?]*).*/, "$1") });
}

class Stage {
  /** @param {import("XrFrame").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.director = new Director(data);
    this.players = new Map();
    this.solids = new Map();
    this.voices = [];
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
      if (object["sound"] && object["sound"].file) {
        const audio = Object.assign(wx.createInnerAudioContext(), { src: object["sound"].file, loop: this.director.clip(index).loops });
        this.voices.push({ index, audio, cue: 0, plays: false });
      }
      if ("player" in object && !this.players.has(object.player)) {
        this.players.set(object.player, { index, cue: 0, plays: false });
      }
    });
    scene.event.add("tick", (milliseconds) => this.tick(milliseconds / 1000));
    const placeOf = (touch) => [touch.pageX === undefined ? touch.x : touch.pageX, touch.pageY === undefined ? touch.y : touch.pageY];
    let pressed = null;
    scene.event.add("touchstart", ({ touches }) => { pressed = touches.length === 1 ? placeOf(touches[0]) : null; });
    scene.event.add("touchmove", ({ touches }) => {
      const [x, y] = placeOf(touches[0]);
      if (pressed && Math.hypot(x - pressed[0], y - pressed[1]) > TAP_SLOP) pressed = null;
    });
    scene.event.add("touchend", () => {
      if (pressed) this.tap(pressed[0], pressed[1]);
      pressed = null;
    });
  }

  /**
   * XR-Frame's own shapes would also catch taps on clear pixels and on hidden objects.
   * @param {number} x
   * @param {number} y
   */
  tap(x, y) {
    const { scene } = this;
    const camera = scene.getElementById("camera").getComponent(xr.Camera);
    const ray = [-1, 0.5].map((depth) => camera.convertClipPositionToWorld(
      xr.Vector3.createFromArray([(2 * x) / scene.frameWidth - 1, 1 - (2 * y) / scene.frameHeight, depth])));
    const index = pick(this.director, (each) => {
      const toObject = this.transform(this.director.innerId(each)).worldMatrix.inverse();
      return ray.map((point) => toObject.transformPoint(point).toArray());
    });
    if (index === undefined) return;
    this.director.tap(index);
    const link = this.director.link(index);
    if (link) follow(link);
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
    this.voices.forEach((voice) => this.sound(voice));
    for (const [id, property] of Object.entries({ camera: "position", "look-at": "look_at" })) {
      if (data.tracked || data.camera[property].length < 2) continue;
      const [x, y, z] = this.director.camera(property);
      this.transform(id).position.setValue(x, y, z);
    }
  }

  /** @param {number} index */
  place(index, object) {
    for (const [id, values] of Object.entries(this.director.placements(index))) {
      for (const [property, unit] of Object.entries({ position: 1, rotation: Math.PI / 180, scale: 1 })) {
        const value = values[property];
        if (value) this.transform(id)[property].setValue(value[0] * unit, value[1] * unit, value[2] * unit);
      }
    }
    const opacity = this.director.opacity(index);
    this.transform(`object-${index}`).visible = opacity > 0;
    const shape = this.scene.getElementById(`shape-${index}`);
    const mesh = shape && shape.getComponent(xr.Mesh);
    if (mesh) mesh.material.setFloat("u_objectOpacity", opacity);
    if (index in solidData) this.pose(index, shape, opacity, object.animation);
  }

  /** @param {import("XrFrame").Element} shape */
  pose(index, shape, opacity, animation) {
    const gltf = shape.getComponent(xr.GLTF);
    // A model that has not loaded must not stop the rest of the scene.
    if (!gltf || !gltf.meshes.length) return;
    if (!this.solids.has(index)) this.solids.set(index, new Solid(this.scene, gltf, solidData[index]));
    this.solids.get(index).fade(opacity);
    if (animation) shape.getComponent(xr.Animator).pauseToFrame(animation.name, this.director.progress(index));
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

  sound(voice) {
    /** @type {WechatMiniprogram.InnerAudioContext} */
    const audio = voice.audio;
    const { time, cue, audible, ...clip } = this.director.clip(voice.index);
    const plays = clip.plays && audible;
    const gain = Math.round(100 * this.director.gain(voice.index)) / 100;
    if (gain !== voice.gain) audio.volume = voice.gain = gain;
    if (plays && (!voice.plays || cue !== voice.cue)) {
      if (cue !== voice.cue || time > 0.2) audio.seek(time < 0.2 ? 0 : time);
      audio.play();
      voice.cue = cue;
    } else if (!plays && voice.plays && !clip.isOver) {
      audio.pause();
    }
    voice.plays = plays;
  }
}

Component({
  data: { loaded: false, showOutline: settings.showOutline },

  lifetimes: {
    detached() {
      if (this["stage"]) this["stage"].voices.forEach(({ audio }) => audio.destroy());
    },
  },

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
