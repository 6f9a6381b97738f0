// Applies the director's state to the elements of index.wxml on every tick, and gives it the taps.
const { Floor, followPrints } = require("./anchors.js");
const { followBodies } = require("./bodies.js");
const { Director } = require("./director.js");
const { pick } = require("./picking.js");
const { Clip, Voice } = require("./playback.js");
const { Solid } = require("./solids.js");
const { ORIGIN, facing, facingUpright, inverse, multiply, setAngles, setPose, worldPose } = require("./space.js");
const { View } = require("./view.js");
const data = require("./scene-data.js");
const solidData = require("./solid-data.js");

const xr = wx.getXrFrameSystem();
// A finger that moves further than this, in points, is dragging.
const TAP_SLOP = 10;
// Seconds. A longer tick means that WeChat was in the background, where clips do not play.
const LONGEST_TICK = 1;
// Seconds for which the clocks wait for a clip that has been told to play.
const LONGEST_WAIT = 3;

/**
 * WeChat opens no other program's address, so it is dialled or copied.
 * @param {string} link
 */
function follow(link) {
  const fail = () => {}; // The visitor cancelled.
  if (link.startsWith("tel:")) wx.makePhoneCall({ phoneNumber: decodeURIComponent(link.slice(4)), fail });
  else wx.setClipboardData({ data: link.replace(/^mailto:([^?]*).*/, "$1"), fail });
}

/** @param {import("XrFrame").Scene} scene */
function listenForTaps(scene, onTap) {
  const placeOf = (touch) => (touch.pageX === undefined ? [touch.x, touch.y] : [touch.pageX, touch.pageY]);
  let pressed = null;
  scene.event.add("touchstart", ({ touches }) => { pressed = touches.length === 1 ? placeOf(touches[0]) : null; });
  scene.event.add("touchmove", ({ touches }) => {
    const [x, y] = placeOf(touches[0]);
    if (pressed && Math.hypot(x - pressed[0], y - pressed[1]) > TAP_SLOP) pressed = null;
  });
  scene.event.add("touchend", () => {
    if (pressed) onTap(pressed[0], pressed[1]);
    pressed = null;
  });
}

class Stage {
  /**
   * @param {import("XrFrame").Scene} scene
   * @param {(name: string, detail: object) => void} tell sends an event to the screen
   */
  constructor(scene, settings, tell) {
    const director = new Director(data);
    const onError = () => tell("problem", { problem: "failed" });
    const isFirstUser = (index) => "player" in data.objects[index]
      && data.objects.findIndex((other) => other["player"] === data.objects[index]["player"]) === index;
    this.scene = scene;
    this.settings = settings;
    this.tell = tell;
    this.onError = onError;
    this.director = director;
    this.view = new View(scene, director);
    this.eye = ORIGIN;
    this.floor = scene.getElementById("floor") && new Floor(scene, director, settings.floorScale);
    this.clips = director.where(isFirstUser).map((index) => new Clip(scene, director, index, onError));
    this.voices = director.where((index) => data.objects[index]["sound"] && data.objects[index]["sound"].file)
      .map((index) => new Voice(director, index, onError));
    this.solids = new Map();
    // Facing the camera overwrites these, and starts from them on every tick.
    this.rests = data.objects.map((object, index) => {
      if (!object["billboard"]) return undefined;
      const { rotation, scale } = this.transform(`object-${index}`);
      return { rotation: rotation.toArray().map((part) => (part * 180) / Math.PI), scale: scale.toArray() };
    });
    this.phase = "loading";
    this.isSoundOn = true;
    this.progress = 0;
    this.waited = 0;
    scene.event.add("tick", (milliseconds) => this.tick(milliseconds / 1000));
    listenForTaps(scene, (x, y) => this.tap(x, y));
  }

  /** @param {string} id */
  transform(id) {
    return this.scene.getElementById(id).getComponent(xr.Transform);
  }

  /**
   * At once, since a page that is hidden gets no more ticks.
   * @param {boolean} isOn
   */
  setSound(isOn) {
    this.isSoundOn = isOn;
    if (!isOn) this.voices.forEach((voice) => voice.follow(false));
  }

  close() {
    this.voices.splice(0).forEach(({ audio }) => audio.destroy());
  }

  /**
   * XR-Frame's own shapes would also catch taps on clear pixels and on hidden objects.
   * @param {number} x
   * @param {number} y
   */
  tap(x, y) {
    if (this.phase === "loading") return;
    if (this.floor && !this.floor.isPlaced) {
      this.floor.place(this.eye);
      return;
    }
    const ray = this.view.ray(x, y);
    const index = pick(this.director, (each) => {
      const toObject = this.transform(this.director.innerId(each)).worldMatrix.inverse();
      return ray.map((point) => toObject.transformPoint(point).toArray());
    });
    if (index === undefined) return;
    this.director.tap(index);
    const link = this.director.link(index);
    if (link) follow(link);
  }

  /** @param {number} seconds */
  tick(seconds) {
    if (this.phase !== "loading") this.advance(seconds);
    else if (!this.begin()) return;
    if (data["bodies"]) followBodies(this.scene, this.director);
    this.eye = this.view.follow();
    data.objects.forEach((object, index) => this.place(index, object));
    this.clips.forEach((clip) => clip.follow());
    this.voices.forEach((voice) => voice.follow(this.isSoundOn));
    const phase = data.tracked && !this.director.present.size ? "searching" : "showing";
    if (phase !== this.phase) this.tell("phase", { phase });
    this.phase = phase;
  }

  // No clock runs until the camera and every clip are there.
  begin() {
    const parts = [...this.clips.map((clip) => clip.isLoaded), ...(data.tracked ? [this.scene.ar.ready] : [])];
    const progress = (1 + parts.filter(Boolean).length / (parts.length || 1)) / 2;
    if (progress !== this.progress) this.tell("progress", { progress });
    this.progress = progress;
    if (!parts.every(Boolean)) return false;
    if (data.tracked && !this.floor && !data["bodies"]) followPrints(this.scene, this.director, this.settings.markerScale, this.onError);
    return true;
  }

  /** @param {number} seconds */
  advance(seconds) {
    if (seconds > LONGEST_TICK) return;
    const waits = this.clips.some((clip) => clip.isStarting);
    this.waited = waits ? this.waited + seconds : 0;
    if (!waits || this.waited > LONGEST_WAIT) this.director.advance(seconds);
  }

  /** @param {number} index */
  place(index, object) {
    for (const [id, values] of Object.entries(this.director.placements(index))) {
      const rest = (id === `object-${index}` && this.rests[index]) || { rotation: undefined, scale: undefined };
      const { position, rotation = rest.rotation, scale = rest.scale } = values;
      const transform = this.transform(id);
      if (position) transform.position.setValue(position[0], position[1], position[2]);
      if (scale) transform.scale.setValue(scale[0], scale[1], scale[2]);
      if (rotation) setAngles(transform, rotation);
    }
    const opacity = this.director.opacity(index);
    this.transform(`object-${index}`).visible = opacity > 0;
    if (object.billboard && opacity > 0) this.face(index, object.billboard === "upright" ? facingUpright : facing);
    const shape = this.scene.getElementById(`shape-${index}`);
    const mesh = shape && shape.getComponent(xr.Mesh);
    if (mesh) mesh.material.setFloat("u_objectOpacity", opacity);
    if (index in solidData) this.pose(index, shape, opacity, object.animation);
  }

  /** @param {number} index */
  face(index, turn) {
    const element = this.scene.getElementById(`object-${index}`);
    const turned = turn(worldPose(element), this.eye);
    const transform = element.getComponent(xr.Transform);
    const axes = multiply(inverse(worldPose(element.parent)), turned).slice(0, 3);
    setPose(transform, [...axes, transform.position.toArray()]);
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
}

module.exports = { Stage };
