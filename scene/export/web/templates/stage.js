// Holds one version of the scene as three.js objects, and applies the timeline's state to them.
import { pick } from "../../templates/picking.js";
import { Timeline } from "../../templates/timeline.js";
import { FaceView } from "./face.js";
import { makeQuad, sortQuads } from "./shapes.js";
import { fadeSolid, makeSolid, sortSolids, toLight } from "./solids.js";
import { PlainView, PrintView } from "./views.js";

/** @import { Camera, Group, Object3D, Ray } from "three" */
/** @import { ObjectData, Placement } from "../../templates/timeline.js" */
/** @import { Plan } from "../../templates/state.js" */
/** @import { Clip } from "./clips.js" */
/** @import { Files, Quad } from "./shapes.js" */
/** @import { Shaders, Site } from "./site.js" */
/** @import { Part, Solid } from "./solids.js" */
/** @import { View } from "./views.js" */

const newOrigin = () => Object.assign(new THREE.Group(), { matrixAutoUpdate: false });
/** @type {(shape: Quad | Solid) => shape is Quad} */
const isQuad = (shape) => "uniforms" in shape.userData;

/**
 * @param {Object3D} node
 * @param {Placement} placement
 */
function setPlacement(node, { position, rotation, scale }) {
  if (position) node.position.fromArray(position);
  if (rotation) node.rotation.setFromVector3(new THREE.Vector3(...rotation).multiplyScalar(Math.PI / 180));
  if (scale) node.scale.fromArray(scale);
}

/**
 * Returns whether a clock starts paused, and whether its objects start hidden.
 * @param {Plan} plan
 * @param {number} clock
 */
function heldAtStart({ clocks, paused, hidden }, clock) {
  return [paused.includes(clock), clocks[clock].controls.some((name) => hidden.includes(name))];
}

export class Stage {
  root = new THREE.Group();
  /** The parent of the objects that have no anchor. */
  world = newOrigin();
  /** @type {Record<string, Group>} The objects' nodes, by id. */
  nodes = {};
  /** The origin of each tracked anchor, by name. */
  anchors;
  site;
  /** Each object's quad or solid, if it has one. */
  shapes;
  timeline;

  /**
   * @param {Site} site
   * @param {Files} files
   */
  static async build(site, files) {
    const shapes = await Promise.all(site.nodes.map(({ shape }, index) => shape && ("effect" in shape
      ? makeQuad(shape, site.effects[shape.effect], files)
      : makeSolid(shape, site.scene.objects[index].animation?.name, /** @type {Shaders} */ (site.solidShaders), files))));
    return new Stage(site, shapes);
  }

  /**
   * @param {Site} site
   * @param {(Quad | Solid | null)[]} shapes
   */
  constructor(site, shapes) {
    this.site = site;
    this.shapes = shapes;
    this.timeline = new Timeline(site.scene);
    this.anchors = new Map(site.scene.tracked ? site.scene.anchors.map((name) => [name, newOrigin()]) : []);
    this.root.add(this.world, ...this.anchors.values());
    site.nodes.forEach(({ under, placement }, index) => {
      const { name, anchor, motion } = site.scene.objects[index];
      let parent = under === null ? (anchor && this.anchors.get(anchor)) || this.world : this.inner(under);
      for (const id of [`object-${index}`, ...(motion ? [`motion-${index}`] : [])]) {
        this.nodes[id] = Object.assign(new THREE.Group(), { name });
        this.nodes[id].rotation.order = "YXZ";
        parent.add(this.nodes[id]);
        parent = this.nodes[id];
      }
      setPlacement(this.nodes[`object-${index}`], placement);
      if (shapes[index]) parent.add(shapes[index]);
    });
  }

  /**
   * Returns the node that holds an object's shape and its children.
   * @param {number} index
   */
  inner(index) {
    return this.nodes[this.timeline.innerId(index)];
  }

  /**
   * Returns whether an object waits for a trigger before it first plays.
   * @param {number} index
   */
  startsHeld(index) {
    return heldAtStart(this.site.scene.plan, this.site.scene.objects[index].clock).includes(true);
  }

  /**
   * Carries the state over an edit. Objects go on from where they were, unless the edit changed how they begin.
   * @param {Stage} stage
   */
  continueFrom({ timeline: old }) {
    const { timeline } = this;
    const [{ plan, state }, before] = [timeline.machine, old.machine];
    timeline.time = state.time = old.time;
    for (const name of this.anchors.keys()) {
      for (const set of /** @type {const} */ (["present", "everFound"])) if (before.state[set].has(name)) state[set].add(name);
    }
    const oldClocks = new Map(old.scene.objects.map(({ name, clock }) => [name, clock]));
    const oldKeys = new Map(before.plan.clocks.map((key, clock) => [JSON.stringify(key), clock]));
    for (const { name, clock } of timeline.scene.objects) {
      // An edit of the triggers regroups the clocks, and a new one takes over from its objects' old one.
      const from = oldKeys.get(JSON.stringify(plan.clocks[clock])) ?? oldClocks.get(name);
      if (from === undefined || String(heldAtStart(plan, clock)) !== String(heldAtStart(before.plan, from))) continue;
      state.elapsed[clock] = old.clocks.elapsed[from];
      state.restarts[clock] = before.state.restarts[from];
      state.paused[before.state.paused.has(from) ? "add" : "delete"](clock);
      if (plan.hidden.includes(name) === before.plan.hidden.includes(name)) state.hidden[before.state.hidden.has(name) ? "add" : "delete"](name);
    }
    timeline.machine.settle();
    timeline.advance(0);
  }

  /** Returns the pose of the scene's own camera, and its distance from what it looks at. */
  viewpoint() {
    const camera = this.timeline.camera();
    const [eye, target] = [new THREE.Vector3(...camera.position), new THREE.Vector3(...camera.target)];
    return { pose: new THREE.Matrix4().lookAt(eye, target, THREE.Object3D.DEFAULT_UP).setPosition(eye), distance: eye.distanceTo(target) };
  }

  /**
   * Moves the anchors to where the view sees them, and tells the timeline which are found.
   * @param {View} view
   */
  locate(view) {
    [...this.anchors].forEach(([name, origin], number) => {
      const pose = view.pose(number);
      if (pose) origin.matrix.copy(pose);
      this.timeline.setPresent(name, Boolean(pose));
      if (pose && view.gap) this.timeline.measure(name, view.gap());
    });
  }

  /**
   * Places and sorts every object for the next frame.
   * @param {Camera} camera
   * @param {View} view
   * @param {Clip[]} clips
   */
  update(camera, view, clips) {
    camera.updateMatrixWorld();
    // In AR, what has no anchor is fixed to the camera.
    const { pose } = this.viewpoint();
    if (view instanceof PrintView || view instanceof FaceView) toLight().value.setFromMatrix4(pose);
    else toLight().value.identity();
    if (!(view instanceof PlainView)) this.world.matrix.multiplyMatrices(camera.matrixWorld, pose.invert());
    this.root.updateMatrixWorld(true);
    this.site.scene.objects.forEach((object, index) => this.place(object, index, camera, clips[object.player ?? -1]));
    this.root.updateMatrixWorld(true);
    const shown = this.shapes.filter((shape) => shape !== null).filter(({ visible }) => visible);
    const quads = shown.filter(isQuad);
    sortQuads(quads, camera);
    sortSolids(/** @type {Solid[]} */ (shown.filter((shape) => !isQuad(shape))), quads, camera);
  }

  /**
   * @param {ObjectData} object
   * @param {number} index
   * @param {Camera} camera
   * @param {Clip | undefined} clip
   */
  place(object, index, camera, clip) {
    const { timeline } = this;
    for (const [id, values] of Object.entries(timeline.placements(index))) setPlacement(this.nodes[id], values);
    const opacity = timeline.opacity(index);
    if (object.billboard && opacity > 0) this.face(this.nodes[`object-${index}`], camera, object.billboard === "upright");
    const shape = this.shapes[index];
    if (!shape) return;
    shape.visible = opacity > 0;
    if (isQuad(shape)) {
      const { uniforms, videoKey } = shape.userData;
      uniforms.u_objectOpacity.value = opacity;
      uniforms.u_gameTime.value = timeline.time;
      if (videoKey && clip?.texture) uniforms[videoKey].value = clip.texture;
    } else {
      fadeSolid(shape, opacity);
      if (object.animation) shape.userData.mixer?.setTime(timeline.progress(index) * object.animation.length);
    }
  }

  /**
   * Turns a billboard toward the camera.
   * @param {Object3D} node
   * @param {Camera} camera
   * @param {boolean} upright Whether it turns about its own Y only.
   */
  face(node, camera, upright) {
    const parent = /** @type {Object3D} */ (node.parent);
    if (upright) {
      const eye = parent.worldToLocal(camera.getWorldPosition(new THREE.Vector3())).sub(node.position);
      eye.applyQuaternion(node.quaternion.clone().invert());
      if (Number.isFinite(eye.x)) node.rotateY(Math.atan2(eye.x, eye.z));
    } else {
      parent.getWorldQuaternion(node.quaternion).invert().multiply(camera.getWorldQuaternion(new THREE.Quaternion()));
    }
  }

  /**
   * Taps the object that a ray meets, and returns the address that this opens, if any.
   * @param {Ray} ray
   */
  tap(ray) {
    const ends = [0, 1].map((distance) => ray.at(distance, new THREE.Vector3()));
    const index = pick(this.timeline, (each) => ends.map((point) => this.inner(each).worldToLocal(point.clone()).toArray()));
    return index === undefined ? undefined : this.timeline.tap(index);
  }

  close() {
    this.root.traverse((node) => {
      const { geometry, material } = /** @type {Partial<Part>} */ (node);
      geometry?.dispose();
      material?.dispose();
    });
    this.shapes.forEach((shape) => shape && !isQuad(shape) && shape.userData.textures.forEach((texture) => texture.dispose()));
  }
}
