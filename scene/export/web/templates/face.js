// Follows the visitor's face in the front camera, with MindAR's face tracker.

class FaceView {
  constructor(phoneCamera) {
    Object.assign(this, { phoneCamera, face: null, isOpen: false });
  }

  get state() {
    return this.face ? "playing" : "scanning";
  }

  async start(bodies) {
    this.bodies = bodies;
    if (this.tracker) return;
    const tracker = new MINDAR.FACE.Controller({ onUpdate: ({ estimateResult }) => { this.face = estimateResult; } });
    await tracker.setup(true).catch(({ message }) => {
      throw new Trouble("failed", `the face model did not load: ${message}`);
    });
    this.tracker = tracker;
    this.track();
  }

  // It copies frames of one size, so a turned phone starts it again.
  track() {
    const { tracker, phoneCamera: { video } } = this;
    [video.width, video.height] = [video.videoWidth, video.videoHeight];
    tracker.stopProcessVideo();
    tracker.onInputResized(video);
    setTimeout(() => tracker === this.tracker && tracker.processVideo(video), 100);
  }

  close() {
    this.tracker?.stopProcessVideo();
    Object.assign(this, { tracker: null, face: null });
  }

  // MindAR counts in centimetres.
  point(landmarks) {
    const sum = landmarks.reduce((total, each) => total.add(new THREE.Vector3(...this.face.metricLandmarks[each])), new THREE.Vector3());
    return sum.divideScalar(landmarks.length);
  }

  pose(number) {
    if (!this.face) return null;
    const pose = new THREE.Matrix4().set(...this.face.faceMatrix);
    return pose.setPosition(this.point(this.bodies.anchors[number].landmarks).applyMatrix4(pose).divideScalar(100));
  }

  gap() {
    return this.point([13]).distanceTo(this.point([14])) / this.face.faceScale;
  }

  aim(camera) {
    const { video, isOn } = this.phoneCamera;
    if (!isOn) return;
    if (video.width !== video.videoWidth || video.height !== video.videoHeight) this.track();
    new THREE.Matrix4().decompose(camera.position, camera.quaternion, camera.scale);
    // It takes the focal length to be the frame's width.
    setLens(camera, this.phoneCamera.fov(video.videoHeight / video.videoWidth / 2, camera.aspect), 0.01);
  }
}
