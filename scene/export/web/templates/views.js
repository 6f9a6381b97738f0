// The views of a plain 3D scene and of prints.

/** @import { Matrix4, PerspectiveCamera } from "three" */
/** @import { PhoneCamera } from "./camera.js" */
/** @import { Downloads } from "./downloads.js" */
/** @import { Prints, Site } from "./site.js" */
/** @import { Stage } from "./stage.js" */
/**
 * A view aims the scene's camera, and says where each anchor is.
 * @typedef {object} View
 * @property {string} state The state that the page shows for it.
 * @property {(site: Site) => unknown} start Takes a version of the site, and may return a promise.
 * @property {() => void} close
 * @property {(number: number) => Matrix4 | null} pose Returns an anchor's pose in metres, or null while it is lost.
 * @property {(camera: PerspectiveCamera, stage: Stage) => void} aim
 * @property {() => number} [gap] Returns the gap that a gesture is judged by.
 */

/**
 * @param {PerspectiveCamera} camera
 * @param {number} fov
 * @param {number} near
 */
export function setLens(camera, fov, near) {
  Object.assign(camera, { fov, near, far: Math.max(1e4 * near, 1000) }).updateProjectionMatrix();
}

/** The scene's own camera, with the anchors at the origin. */
export class PlainView {
  state = "playing";

  start() {}

  close() {}

  pose() {
    return new THREE.Matrix4();
  }

  /**
   * @param {PerspectiveCamera} camera
   * @param {Stage} stage
   */
  aim(camera, stage) {
    const { pose, distance } = stage.viewpoint();
    pose.decompose(camera.position, camera.quaternion, camera.scale);
    setLens(camera, stage.timeline.fov(camera.aspect), distance / 200);
  }
}

// The tangent of half the vertical field of view that MindAR assumes.
const PRINT_LENS = Math.tan(Math.PI / 8);

/** Follows prints in the rear camera, with MindAR's image tracker. */
export class PrintView {
  /** @type {any} MindAR's controller. */
  tracker = null;
  /** @type {ArrayBuffer | null} The compiled targets. */
  targets = null;
  /** The addresses of the pictures that `targets` was compiled from. */
  key = "";
  /** @type {number[]} The prints' widths, in metres. */
  widths = [];
  /** @type {number[][]} The targets' sizes, in pixels. */
  sizes = [];
  /** @type {(number[] | null)[]} MindAR's latest pose of each print. */
  matrices = [];
  phoneCamera;
  downloads;

  /**
   * @param {PhoneCamera} phoneCamera
   * @param {Downloads} downloads
   */
  constructor(phoneCamera, downloads) {
    this.phoneCamera = phoneCamera;
    this.downloads = downloads;
  }

  get state() {
    return this.matrices.some(Boolean) ? "playing" : "scanning";
  }

  /** @param {Site} site */
  async start(site) {
    const { compiled, pictures, widths } = /** @type {Prints} */ (site.prints);
    const key = pictures.map((path) => this.downloads.address(path)).join();
    this.widths = widths;
    if (key === this.key) return;
    this.targets = compiled ? await this.downloads.buffer(compiled) : await this.compile(pictures, key);
    this.key = key;
    this.track();
  }

  /**
   * Compiles the targets, for an export that found no browser to do it in. The browser keeps the result.
   * @param {string[]} paths
   * @param {string} key
   */
  async compile(paths, key) {
    const [cache, name] = [await caches.open("mindar"), encodeURIComponent(key)];
    if (!(await cache.match(name))) {
      const pictures = await Promise.all(paths.map(async (path) => Object.assign(new Image(), { src: await this.downloads.url(path) })));
      await Promise.all(pictures.map((picture) => picture.decode()));
      const compiler = new MINDAR.IMAGE.Compiler();
      await compiler.compileImageTargets(pictures, () => {});
      await cache.put(name, new Response(compiler.exportData()));
    }
    return /** @type {Response} */ (await cache.match(name)).arrayBuffer();
  }

  /** Starts a new tracker. A tracker is made for one size of frame, so a turned phone needs another. */
  track() {
    this.close();
    const { video } = this.phoneCamera;
    const [width, height] = [video.width, video.height] = [video.videoWidth, video.videoHeight];
    const tracker = new MINDAR.IMAGE.Controller({
      inputWidth: width,
      inputHeight: height,
      maxTrack: this.widths.length,
      /** @param {{ type: string, targetIndex: number, worldMatrix: number[] | null }} update */
      onUpdate: ({ type, targetIndex, worldMatrix }) => {
        if (type === "updateMatrix" && tracker === this.tracker) this.matrices[targetIndex] = worldMatrix;
      },
    });
    this.sizes = tracker.addImageTargetsFromBuffer(this.targets).dimensions;
    this.tracker = tracker;
    // The tracker's first frame compiles shaders, so the hint is painted before that.
    setTimeout(() => tracker === this.tracker && tracker.processVideo(video), 100);
  }

  close() {
    this.tracker?.dispose();
    this.tracker = null;
    this.matrices = [];
  }

  /** @param {number} number */
  pose(number) {
    if (!this.matrices[number]) return null;
    // MindAR counts in the target's pixels, from its corner.
    const [width, height] = this.sizes[number];
    const pose = new THREE.Matrix4().fromArray(this.matrices[number]).multiply(new THREE.Matrix4().makeTranslation(width / 2, height / 2, 0));
    return pose.setPosition(new THREE.Vector3().setFromMatrixPosition(pose).multiplyScalar(this.widths[number] / width));
  }

  /** @param {PerspectiveCamera} camera */
  aim(camera) {
    const { video, isOn } = this.phoneCamera;
    if (!isOn) return;
    if (video.width !== video.videoWidth || video.height !== video.videoHeight) this.track();
    new THREE.Matrix4().decompose(camera.position, camera.quaternion, camera.scale);
    setLens(camera, this.phoneCamera.fov(PRINT_LENS, camera.aspect), Math.min(...this.widths, 1) / 20);
  }
}
