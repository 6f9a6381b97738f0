// Holds one version of the scene as three.js objects, and places them as `Timeline.at` does on the desktop.
import { pick } from "../../templates/picking.js";
import { Timeline } from "../../templates/timeline.js";
import { THREE } from "./libraries.js";
import { Pinned } from "./pinned.js";
import { ScoreQuads } from "./score-quads.js";
import { Shadows } from "./shadows.js";
import { dispose, makeQuad, sortQuads } from "./shapes.js";
import { fadeSolid, makeSolid, sortSolids } from "./solids.js";

/** @import { Matrix4, Ray } from "three" */
/** @import { Placement } from "../../templates/timeline.js" */
/** @import { Clip } from "./clips.js" */
/** @import { Lights } from "./light/meter.js" */
/** @import { Part } from "./loader.js" */
/** @import { Files, Quad } from "./shapes.js" */
/** @import { QuadData, Shaders, Site, SolidData } from "./site.js" */
/** @import { Solid } from "./solids.js" */
/** @import { Sight, Viewpoint } from "./views.js" */

/** @type {(shape: Quad | Solid) => shape is Quad} */
const isQuad = (shape) => "uniforms" in shape.userData;

/**
 * Returns the files that a shape is made from.
 * @param {QuadData | SolidData} shape
 */
export function pathsOf(shape) {
  return "effect" in shape ? Object.values(shape.textures) : [shape.model];
}

/**
 * Returns the matrix of a placement.
 * @param {Placement} animated
 * @param {Placement} rest The values of what is not animated.
 */
function composed(animated, rest = {}) {
  const [x, y, z] = (animated.rotation || rest.rotation || [0, 0, 0]).map(THREE.MathUtils.degToRad);
  const [position, scale] = [animated.position || rest.position || [0, 0, 0], animated.scale || rest.scale || [1, 1, 1]];
  return new THREE.Matrix4().makeRotationFromEuler(new THREE.Euler(x, y, z, "YXZ")).scale(new THREE.Vector3(...scale)).setPosition(position[0], position[1], position[2]);
}

/**
 * Turns a billboard toward the camera. It keeps the lengths of its axes, and so loses any shear.
 * @param {Matrix4} world
 * @param {Matrix4} camera
 * @param {boolean} isUpright Whether it turns about its own Y only.
 */
function face(world, camera, isUpright) {
  const [place, scale] = [new THREE.Vector3().setFromMatrixPosition(world), new THREE.Vector3().setFromMatrixScale(world)];
  if (isUpright) {
    const up = new THREE.Vector3().setFromMatrixColumn(world, 1).normalize();
    const right = up.clone().cross(new THREE.Vector3().setFromMatrixPosition(camera).sub(place));
    if (right.length() <= 1e-9) return;
    world.makeBasis(right.normalize(), up, right.clone().cross(up));
  } else {
    world.copy(camera);
  }
  world.scale(scale).setPosition(place);
}

/**
 * Returns whether an anchor is close to the camera, or within 70° of its axis, so that its objects may be seen.
 * @param {Matrix4} pose
 */
function isAhead(pose) {
  const [x, y, z] = pose.elements.slice(12, 15);
  return Math.hypot(x, y, z) < Math.max(-3 * z, 1);
}

export class Stage {
  root = new THREE.Group();
  /** @type {Map<string, Matrix4>} From each tracked anchor to the world, where it was last seen. */
  origins = new Map();
  /** From the camera to the world. */
  eye = new THREE.Matrix4();
  /** @type {Set<string>} The anchors that are in view, whether or not their objects have loaded. */
  seen = new Set();
  /** @type {Set<string>} Those, and the lost anchors whose objects stay and may be on the screen. */
  inView = new Set();
  /** @type {(Quad | Solid | undefined)[]} Each object's quad or solid, once it has loaded. */
  shapes = [];
  isClosed = false;
  /** Each object's space in the world, which holds its shape. */
  nodes;
  /** @type {Part[]} The shapes, as things to load. */
  parts;
  /** @type {Shadows | undefined} */
  shadows;
  /** @type {Pinned | undefined} */
  pinned;
  scores;
  site;
  timeline;

  /**
   * @param {Site} site
   * @param {Files} files
   */
  constructor(site, files) {
    this.site = site;
    this.timeline = new Timeline(site.scene);
    this.scores = new ScoreQuads(this.timeline.scores);
    this.nodes = site.scene.objects.map(({ name }) => Object.assign(new THREE.Group(), { name, matrixAutoUpdate: false }));
    this.nodes.forEach((node) => this.root.add(node));
    this.pinned = site.scene.pins && new Pinned(this.timeline, site.scene.pins, this.nodes, (index) => /** @type {Quad | undefined} */ (this.shapes[index]));
    this.shadows = site.scene.shadows && new Shadows(site, site.scene.shadows, files);
    if (this.shadows) this.root.add(this.shadows.root);
    this.parts = site.nodes.flatMap(({ shape }, index) => {
      if (!shape) return [];
      const load = async () => {
        const shadows = this.shadows?.has(index) ? this.shadows : undefined;
        await shadows?.ready;
        const made = await ("effect" in shape
          ? makeQuad(shape, site.effects[shape.effect], files)
          : makeSolid(shape, site.scene.objects[index].animation?.name, /** @type {Shaders} */ (shadows ? site.shadowShaders : site.solidShaders), files));
        if (this.isClosed) return;
        this.shapes[index] = made;
        if (shadows) shadows.add(index, made);
        else this.nodes[index].add(made);
      };
      return [{ users: [index], paths: pathsOf(shape), isShape: true, load, isLoaded: () => Boolean(this.shapes[index]), release: () => this.release(index) }];
    });
  }

  /**
   * Frees an object's shape. The pictures that it was given are not its own.
   * @param {number} index
   */
  release(index) {
    const shape = this.shapes[index];
    if (!shape) return;
    this.shapes[index] = undefined;
    this.shadows?.shapes.delete(index);
    dispose(shape.removeFromParent());
  }

  /**
   * Returns the scene's own camera, on a screen of this shape.
   * @param {number} aspect
   * @returns {Viewpoint}
   */
  viewpoint(aspect) {
    const { position, target, half } = this.timeline.camera(aspect);
    const eye = new THREE.Vector3(...position);
    const back = eye.clone().sub(new THREE.Vector3(...target));
    const distance = back.length();
    back.normalize();
    // Straight above or below, +X stays to the right.
    const right = Math.hypot(back.x, back.z) > 1e-9 ? new THREE.Vector3(back.z, 0, -back.x).normalize() : new THREE.Vector3(1, 0, 0);
    return { pose: new THREE.Matrix4().makeBasis(right, back.clone().cross(right), back).setPosition(eye), half, distance };
  }

  /**
   * Tells the timeline which anchors are found. One counts only once its objects can be drawn.
   * @param {Sight} sight
   */
  locate({ poses, gaps, lost }) {
    const { timeline, site: { scene } } = this;
    if (!scene.tracked) return;
    this.seen = new Set(poses.keys());
    const kept = [...(lost || [])].filter(([name, pose]) => scene.plan.anchors[name]?.hideWhenLost === false && isAhead(pose));
    this.inView = new Set([...this.seen, ...kept.map(([name]) => name)]);
    const unloaded = new Set(this.parts.filter((part) => !part.isLoaded()).map(({ users }) => scene.objects[users[0]].anchor));
    for (const name of scene.anchors) {
      timeline.setPresent(name, poses.has(name) && !unloaded.has(name));
      const gap = gaps?.get(name);
      if (gap !== undefined && timeline.present.has(name)) timeline.measure(name, gap);
    }
  }

  /**
   * Places and sorts every object for the next frame.
   * @param {Viewpoint} viewpoint
   * @param {Sight} sight
   * @param {Clip[]} clips
   * @param {Lights} lights
   */
  update({ pose, half }, { lens, poses, lost, hidden }, clips, lights) {
    const { timeline, site } = this;
    const toEye = this.eye.copy(pose).clone().invert();
    for (const [name, seen] of [...poses, ...(lost || [])]) this.origins.set(name, pose.clone().multiply(seen));
    site.scene.objects.forEach(({ anchor, billboard, motion, player }, index) => {
      const [{ under, placement }, { matrix }] = [site.nodes[index], this.nodes[index]];
      const animated = timeline.placements(index);
      const parent = under === null ? this.pinned?.parentOf(index) || (anchor && this.origins.get(anchor)) || new THREE.Matrix4() : this.nodes[under].matrix;
      matrix.multiplyMatrices(parent, composed(animated[`object-${index}`], placement));
      if (billboard) face(matrix, pose, billboard === "upright");
      if (motion) matrix.multiply(composed(animated[`motion-${index}`]));
      this.nodes[index].visible = !hidden?.includes(index) && !clips[player ?? -1]?.isBlank(timeline.age(index));
      this.dress(index, clips[player ?? -1]);
      this.colour(index, lights[anchor ?? ""]);
    });
    this.scores.sweep();
    // What has no anchor is warped, so that it lands where the scene's own camera puts it. Doing so earlier would resize billboards.
    const warp = pose.clone().scale(new THREE.Vector3(lens / half, lens / half, 1)).multiply(toEye);
    site.scene.objects.forEach(({ anchor }, index) => anchor || this.pinned?.has(index) || this.nodes[index].matrix.premultiply(warp));
    const originOf = (/** @type {number} */ index) => {
      const { anchor } = site.scene.objects[index];
      return anchor ? this.origins.get(anchor) || new THREE.Matrix4() : warp;
    };
    const darknessOf = (/** @type {number} */ index) => (this.nodes[index].visible ? timeline.opacity(index) : 0);
    const worldOf = (/** @type {number} */ index) => this.nodes[index].matrix.clone().scale(new THREE.Vector3(...timeline.scores.stretch(index)));
    const patches = this.shadows?.update(darknessOf, worldOf, originOf) || [];
    this.root.updateMatrixWorld(true);
    /** @type {[Quad[], (string | undefined)[], Solid[]]} */
    const [quads, anchors, solids] = [[], [], []];
    this.shapes.forEach((shape, index) => {
      if (!shape?.visible || this.shadows?.has(index) || this.pinned?.has(index)) return;
      const { anchor, toLight } = site.scene.objects[index];
      if (isQuad(shape)) {
        quads.push(shape);
        anchors.push(anchor);
        return;
      }
      solids.push(shape);
      if (toLight) shape.userData.shared.u_toLight.value = new THREE.Matrix4().fromArray(toLight).multiply(originOf(index).clone().invert());
    });
    sortQuads(quads, anchors, patches, toEye);
    sortSolids(solids, quads, patches, toEye);
  }

  /**
   * Gives an object's shape its opacity, and its clip's frame or its animation's.
   * @param {number} index
   * @param {Clip | undefined} clip
   */
  dress(index, clip) {
    const { timeline } = this;
    const shape = this.shapes[index];
    if (!shape) return;
    const opacity = timeline.opacity(index);
    shape.visible = opacity > 0;
    if (isQuad(shape)) {
      const { uniforms, videoKey, poster } = shape.userData;
      uniforms.u_objectOpacity.value = opacity;
      uniforms.u_gameTime.value = timeline.time;
      if (videoKey && clip) uniforms[videoKey].value = clip.texture || poster;
      const { score } = timeline.scene.objects[index];
      if (score !== undefined && shape.visible) this.scores.dress(shape, score);
    } else {
      const { animation } = timeline.scene.objects[index];
      fadeSolid(shape, opacity);
      if (animation) shape.userData.mixer?.setTime(timeline.progress(index) * animation.length);
    }
  }

  /**
   * Gives an object's shape the uniforms of grade.glsl, where it has them.
   * @param {number} index
   * @param {number[] | undefined} light The curve of the light at its anchor.
   */
  colour(index, light) {
    const shape = this.shapes[index];
    if (!shape?.visible) return;
    const { u_objectTint, u_objectGain, u_objectLight } = isQuad(shape) ? shape.userData.uniforms : shape.userData.shared;
    const grade = u_objectTint && this.timeline.grade(index);
    if (grade) [u_objectTint.value, u_objectGain.value] = [grade.tint, grade.gain];
    if (u_objectLight) u_objectLight.value = [0, 1, 2, 3].flatMap((point) => (light ? [...light.slice(3 * point, 3 * point + 3), 0] : Array(4).fill(point / 3)));
  }

  /**
   * Returns the index of the object that a ray meets, if there is one.
   * @param {Ray} ray In the camera's space.
   */
  pick(ray) {
    const ends = [0, 1].map((distance) => ray.at(distance, new THREE.Vector3()).applyMatrix4(this.eye));
    return pick(this.timeline, (index) => (this.pinned?.has(index)
      ? this.pinned.tapIn(index, ray)
      : ends.map((point) => this.nodes[index].worldToLocal(point.clone()).toArray())));
  }

  close() {
    this.isClosed = true;
    this.scores.close();
    [this.root, ...(this.shadows?.close() || [])].forEach(dispose);
  }
}
