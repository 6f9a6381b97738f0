// Views in which the visitor taps to place the scene on the floor.
import { setLens } from "./views.js";

/** @import { Matrix4, PerspectiveCamera, Quaternion, Ray, Vector3, Vector3Like } from "three" */
/** @import { PhoneCamera } from "./camera.js" */
/** @import { Site } from "./site.js" */

// The tangent of half a usual phone's field of view, along the longer side of its frame.
const PHONE_LENS = Math.tan((33 * Math.PI) / 180);
const FURTHEST_PLACE = 20;

/** What both views share: the ring that marks a place, and the place that was chosen. */
class FloorView {
  /** @type {Matrix4 | null} */
  place = null;
  /** Whether the view can begin only during a tap. */
  needsATap = false;
  ring;
  scene;

  /** @param {AFrameScene} scene */
  constructor(scene) {
    const material = new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.8, depthTest: false });
    this.ring = new THREE.Mesh(new THREE.RingGeometry(0.12, 0.15, 48).rotateX(-Math.PI / 2), material);
    this.ring.visible = false;
    this.scene = scene;
    scene.object3D.add(this.ring);
  }

  get state() {
    if (this.needsATap) return "start";
    return this.place ? "playing" : "placing";
  }

  pose() {
    return this.place;
  }

  /**
   * Puts the ring at a point of the floor, or hides it.
   * @param {Vector3Like | null} point
   */
  offer(point) {
    this.ring.visible = Boolean(point) && this.state === "placing";
    if (point) this.ring.position.copy(point);
  }

  /**
   * Places the scene at a point, facing the visitor.
   * @param {Vector3} point
   */
  placeAt(point) {
    const eye = this.scene.camera.getWorldPosition(new THREE.Vector3());
    this.place = new THREE.Matrix4().makeRotationY(Math.atan2(eye.x - point.x, eye.z - point.z)).setPosition(point);
  }

  close() {
    this.ring.removeFromParent();
  }
}

/** The phone turns on the spot, at the height that the scene gives its camera. */
export class GyroscopeView extends FloorView {
  /** @type {DeviceOrientationEvent | null} */
  angles = null;
  floor = { height: 0, tilt: 0 };
  hasStarted = false;
  listener = (/** @type {DeviceOrientationEvent} */ event) => { if (event.beta !== null) this.angles = event; };
  phoneCamera;

  /**
   * @param {AFrameScene} scene
   * @param {PhoneCamera} phoneCamera
   */
  constructor(scene, phoneCamera) {
    super(scene);
    this.phoneCamera = phoneCamera;
    addEventListener("deviceorientation", this.listener);
  }

  /** @param {Site} site */
  start(site) {
    if (!this.hasStarted) this.begin();
    this.hasStarted = true;
    this.floor = site.floor || this.floor;
  }

  /** Asks for the gyroscope, which an iPhone allows only during a tap. With none, the scene's own tilt stands in. */
  async begin() {
    this.needsATap = false;
    const events = /** @type {{ requestPermission?: () => Promise<string> } | undefined} */ (window.DeviceOrientationEvent);
    await events?.requestPermission?.().catch(() => { this.needsATap = true; });
  }

  /** @param {PerspectiveCamera} camera */
  aim(camera) {
    const { degToRad } = THREE.MathUtils;
    /** @type {(x: number, y: number, z: number) => Quaternion} */
    const turn = (x, y, z) => new THREE.Quaternion().setFromEuler(new THREE.Euler(degToRad(x), degToRad(y), degToRad(z), "YXZ"));
    const { alpha, beta, gamma } = this.angles || {};
    const held = screen.orientation?.angle ?? window.orientation ?? 0;
    camera.position.set(0, this.floor.height, 0);
    camera.quaternion.copy(this.angles ? turn(beta || 0, alpha || 0, -(gamma || 0)).multiply(turn(-90, 0, -held)) : turn(-this.floor.tilt, 0, 0));
    const { video, isOn } = this.phoneCamera;
    if (isOn) setLens(camera, this.phoneCamera.fov(PHONE_LENS * Math.min(video.videoHeight / video.videoWidth, 1), camera.aspect), 0.02);
    this.offer(this.onFloor(new THREE.Ray(camera.position, new THREE.Vector3(0, 0, -1).applyQuaternion(camera.quaternion))));
  }

  /**
   * Returns where a ray meets the floor, unless that is too far away.
   * @param {Ray} ray
   */
  onFloor(ray) {
    const point = ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 1, 0)), new THREE.Vector3());
    return point && point.distanceTo(ray.origin) < FURTHEST_PLACE ? point : null;
  }

  /** @param {Ray} ray */
  choose(ray) {
    const point = this.onFloor(ray);
    if (point) this.placeAt(point);
  }

  close() {
    super.close();
    removeEventListener("deviceorientation", this.listener);
  }
}

/** The browser tracks the room, and its hit test finds the floor. */
export class WebXrView extends FloorView {
  needsATap = true;
  /** @type {XRSession | null} */
  session = null;
  /** @type {XRHitTestSource | null | undefined} */
  hits = null;
  overlay;
  tap;

  static async isSupported() {
    return Boolean(await navigator.xr?.isSessionSupported("immersive-ar").catch(() => false));
  }

  /**
   * @param {AFrameScene} scene
   * @param {HTMLElement} overlay
   * @param {(ray: Ray, isTrusted: boolean) => void} tap
   */
  constructor(scene, overlay, tap) {
    super(scene);
    this.overlay = overlay;
    this.tap = tap;
  }

  start() {}

  async begin() {
    const { xr } = this.scene.renderer;
    const features = { requiredFeatures: ["hit-test"], optionalFeatures: ["dom-overlay"], domOverlay: { root: this.overlay } };
    const session = await /** @type {XRSystem} */ (navigator.xr).requestSession("immersive-ar", features);
    this.session = session;
    // Each session has a space of its own.
    session.addEventListener("end", () => {
      this.session = this.hits = this.place = null;
      this.needsATap = true;
    });
    session.addEventListener("select", ({ frame, inputSource, isTrusted }) => {
      const space = xr.getReferenceSpace();
      const pose = space && frame.getPose(inputSource.targetRaySpace, space);
      if (pose) this.tap(new THREE.Ray().applyMatrix4(new THREE.Matrix4().fromArray(pose.transform.matrix)), isTrusted);
    });
    xr.enabled = true;
    xr.setReferenceSpaceType("local");
    await xr.setSession(session);
    this.hits = await session.requestHitTestSource?.({ space: await session.requestReferenceSpace("viewer") });
    this.needsATap = false;
  }

  /** @param {PerspectiveCamera} camera */
  aim(camera) {
    const { frame, renderer } = this.scene;
    const space = renderer.xr.getReferenceSpace();
    if (!this.hits || !frame || !space) {
      if (!this.session) setLens(camera, 60, 0.02);
      return this.offer(null);
    }
    const poses = frame.getHitTestResults(this.hits).map((hit) => hit.getPose(space)?.transform);
    // A hit's Y is its surface's normal, and a wall is no floor.
    const level = poses.find((pose) => pose && pose.matrix[5] > 0.9);
    return this.offer(level ? level.position : null);
  }

  choose() {
    if (this.ring.visible) this.placeAt(this.ring.position);
  }

  close() {
    super.close();
    this.session?.end();
  }
}
