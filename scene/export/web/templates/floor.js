// Views in which the visitor taps to place the scene on the floor.

// The tangent of half a usual phone's field of view, along the longer side of its frame.
const PHONE_LENS = Math.tan((33 * Math.PI) / 180);
const FURTHEST_PLACE = 20;

class FloorView {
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

  offer(point) {
    this.ring.visible = Boolean(point) && this.state === "placing";
    if (point) this.ring.position.copy(point);
  }

  // Facing the visitor.
  placeAt(point) {
    const eye = this.scene.camera.getWorldPosition(new THREE.Vector3());
    this.place = new THREE.Matrix4().makeRotationY(Math.atan2(eye.x - point.x, eye.z - point.z)).setPosition(point);
  }

  close() {
    this.ring.removeFromParent();
  }
}

// The phone turns on the spot, at the height that the scene gives its camera.
class GyroscopeView extends FloorView {
  constructor(scene, phoneCamera) {
    super(scene);
    this.phoneCamera = phoneCamera;
    this.listener = (event) => { if (event.beta !== null) this.angles = event; };
    addEventListener("deviceorientation", this.listener);
  }

  async start(floor) {
    if (!this.floor) this.begin();
    this.floor = floor;
  }

  // An iPhone asks only during a tap. With no gyroscope, the scene's own tilt stands in.
  async begin() {
    this.needsATap = false;
    await window.DeviceOrientationEvent?.requestPermission?.().catch(() => { this.needsATap = true; });
  }

  aim(camera) {
    const turn = (x, y, z) => new THREE.Quaternion().setFromEuler(new THREE.Euler(...[x, y, z].map(THREE.MathUtils.degToRad), "YXZ"));
    const { alpha, beta, gamma } = this.angles || {};
    const held = screen.orientation?.angle ?? window.orientation ?? 0;
    camera.position.set(0, this.floor.height, 0);
    camera.quaternion.copy(this.angles ? turn(beta, alpha || 0, -gamma).multiply(turn(-90, 0, -held)) : turn(-this.floor.tilt, 0, 0));
    const { video, isOn } = this.phoneCamera;
    if (isOn) setLens(camera, this.phoneCamera.fov(PHONE_LENS * Math.min(video.videoHeight / video.videoWidth, 1), camera.aspect), 0.02);
    this.offer(this.onFloor(new THREE.Ray(camera.position, new THREE.Vector3(0, 0, -1).applyQuaternion(camera.quaternion))));
  }

  onFloor(ray) {
    const point = ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 1, 0)), new THREE.Vector3());
    return point && point.distanceTo(ray.origin) < FURTHEST_PLACE ? point : null;
  }

  choose(ray) {
    const point = this.onFloor(ray);
    if (point) this.placeAt(point);
  }

  close() {
    super.close();
    removeEventListener("deviceorientation", this.listener);
  }
}

class WebXrView extends FloorView {
  needsATap = true;

  static async isSupported() {
    return Boolean(await navigator.xr?.isSessionSupported("immersive-ar").catch(() => false));
  }

  constructor(scene, overlay, tap) {
    super(scene);
    Object.assign(this, { overlay, tap });
  }

  start() {}

  async begin() {
    const { xr } = this.scene.renderer;
    const features = { requiredFeatures: ["hit-test"], optionalFeatures: ["dom-overlay"], domOverlay: { root: this.overlay } };
    const session = await navigator.xr.requestSession("immersive-ar", features);
    this.session = session;
    // Each session has a space of its own.
    session.addEventListener("end", () => Object.assign(this, { session: null, hits: null, place: null, needsATap: true }));
    session.addEventListener("select", ({ frame, inputSource, isTrusted }) => {
      const pose = frame.getPose(inputSource.targetRaySpace, xr.getReferenceSpace());
      if (pose) this.tap(new THREE.Ray().applyMatrix4(new THREE.Matrix4().fromArray(pose.transform.matrix)), isTrusted);
    });
    xr.enabled = true;
    xr.setReferenceSpaceType("local");
    await xr.setSession(session);
    this.hits = await session.requestHitTestSource({ space: await session.requestReferenceSpace("viewer") });
    this.needsATap = false;
  }

  aim(camera) {
    const { frame, renderer } = this.scene;
    if (!this.hits || !frame) {
      if (!this.session) setLens(camera, 60, 0.02);
      return this.offer(null);
    }
    const poses = frame.getHitTestResults(this.hits).map((hit) => hit.getPose(renderer.xr.getReferenceSpace()).transform);
    // A hit's Y is its surface's normal, and a wall is no floor.
    const level = poses.find(({ matrix }) => matrix[5] > 0.9);
    return this.offer(level && level.position);
  }

  choose() {
    if (this.ring.visible) this.placeAt(this.ring.position);
  }

  close() {
    super.close();
    this.session?.end();
  }
}
