// Follows the visitor's face in the front camera, with MindAR's face tracker.
import { PageError } from "./page.js";
import { setLens } from "./views.js";

/** @import { PerspectiveCamera } from "three" */
/** @import { PhoneCamera } from "./camera.js" */
/** @import { Site } from "./site.js" */
/** @typedef {{ metricLandmarks: number[][], faceMatrix: number[], faceScale: number }} Face MindAR's estimate, in centimetres. */

/**
 * Returns the mean of some of a face's landmarks.
 * @param {Face} face
 * @param {number[]} landmarks
 */
function meanPoint(face, landmarks) {
  const sum = landmarks.reduce((total, each) => total.add(new THREE.Vector3(...face.metricLandmarks[each])), new THREE.Vector3());
  return sum.divideScalar(landmarks.length);
}

export class FaceView {
  /** @type {any} MindAR's controller. */
  tracker = null;
  /** @type {Face | null} */
  face = null;
  /** @type {{ landmarks: number[] }[]} */
  anchors = [];
  phoneCamera;

  /** @param {PhoneCamera} phoneCamera */
  constructor(phoneCamera) {
    this.phoneCamera = phoneCamera;
  }

  get state() {
    return this.face ? "playing" : "scanning";
  }

  /** @param {Site} site */
  async start(site) {
    this.anchors = site.scene.bodies?.anchors || [];
    if (this.tracker) return;
    const tracker = new MINDAR.FACE.Controller({ onUpdate: (/** @type {{ estimateResult: Face | null }} */ { estimateResult }) => { this.face = estimateResult; } });
    await tracker.setup(true).catch((/** @type {Error} */ { message }) => {
      throw new PageError("failed", `the face model did not load: ${message}`);
    });
    this.tracker = tracker;
    this.track();
  }

  /** Starts the tracker again. It copies frames of one size, so a turned phone needs this. */
  track() {
    const { tracker, phoneCamera: { video } } = this;
    [video.width, video.height] = [video.videoWidth, video.videoHeight];
    tracker.stopProcessVideo();
    tracker.onInputResized(video);
    setTimeout(() => tracker === this.tracker && tracker.processVideo(video), 100);
  }

  close() {
    this.tracker?.stopProcessVideo();
    this.tracker = this.face = null;
  }

  /** @param {number} number */
  pose(number) {
    if (!this.face) return null;
    const pose = new THREE.Matrix4().fromArray(this.face.faceMatrix).transpose();
    return pose.setPosition(meanPoint(this.face, this.anchors[number].landmarks).applyMatrix4(pose).divideScalar(100));
  }

  /** Returns the gap between the lips, in face widths. */
  gap() {
    const { face } = this;
    return face ? meanPoint(face, [13]).distanceTo(meanPoint(face, [14])) / face.faceScale : 0;
  }

  /** @param {PerspectiveCamera} camera */
  aim(camera) {
    const { video, isOn } = this.phoneCamera;
    if (!isOn) return;
    if (video.width !== video.videoWidth || video.height !== video.videoHeight) this.track();
    new THREE.Matrix4().decompose(camera.position, camera.quaternion, camera.scale);
    // MindAR takes the focal length to be the frame's width.
    setLens(camera, this.phoneCamera.fov(video.videoHeight / video.videoWidth / 2, camera.aspect), 0.01);
  }
}
