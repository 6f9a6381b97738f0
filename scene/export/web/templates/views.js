// A view aims the scene's camera and says where each anchor is, in metres, or null while it is lost.

function setLens(camera, fov, near) {
  Object.assign(camera, { fov, near, far: Math.max(1e4 * near, 1000) }).updateProjectionMatrix();
}

// The scene's own camera, with the anchors at the origin.
class PlainView {
  state = "playing";
  isPlain = true;

  start() {}

  close() {}

  pose() {
    return new THREE.Matrix4();
  }

  aim(camera, stage) {
    const { pose, distance } = stage.viewpoint();
    pose.decompose(camera.position, camera.quaternion, camera.scale);
    setLens(camera, stage.director.fov(camera.aspect), distance / 200);
  }
}

// MindAR assumes this lens.
const PRINT_LENS = Math.tan(Math.PI / 8);

class PrintView {
  constructor(phoneCamera, downloads) {
    Object.assign(this, { phoneCamera, downloads, matrices: [] });
  }

  get state() {
    return this.matrices.some(Boolean) ? "playing" : "scanning";
  }

  async start({ compiled, pictures, widths }) {
    const key = pictures.map((path) => this.downloads.address(path)).join();
    this.widths = widths;
    if (key === this.key) return;
    this.targets = compiled ? await this.downloads.buffer(compiled) : await this.compile(pictures, key);
    this.key = key;
    this.track();
  }

  // For an export that found no browser to do it in.
  async compile(paths, key) {
    const [cache, name] = [await caches.open("mindar"), encodeURIComponent(key)];
    if (!(await cache.match(name))) {
      const pictures = await Promise.all(paths.map(async (path) => Object.assign(new Image(), { src: await this.downloads.url(path) })));
      await Promise.all(pictures.map((picture) => picture.decode()));
      const compiler = new MINDAR.IMAGE.Compiler();
      await compiler.compileImageTargets(pictures, () => {});
      await cache.put(name, new Response(compiler.exportData()));
    }
    return (await cache.match(name)).arrayBuffer();
  }

  // A tracker is made for one size of frame, so a turned phone gets a new one.
  track() {
    this.close();
    const { video } = this.phoneCamera;
    const [width, height] = [video.width, video.height] = [video.videoWidth, video.videoHeight];
    const tracker = new MINDAR.IMAGE.Controller({
      inputWidth: width,
      inputHeight: height,
      maxTrack: this.widths.length,
      onUpdate: ({ type, targetIndex, worldMatrix }) => {
        if (type === "updateMatrix" && tracker === this.tracker) this.matrices[targetIndex] = worldMatrix;
      },
    });
    Object.assign(this, { tracker, sizes: tracker.addImageTargetsFromBuffer(this.targets).dimensions });
    // Its first frame compiles shaders, so the hint is painted before that.
    setTimeout(() => tracker === this.tracker && tracker.processVideo(video), 100);
  }

  close() {
    this.tracker?.dispose();
    Object.assign(this, { tracker: null, matrices: [] });
  }

  pose(number) {
    if (!this.matrices[number]) return null;
    // MindAR counts in the target's pixels, from its corner.
    const [width, height] = this.sizes[number];
    const pose = new THREE.Matrix4().fromArray(this.matrices[number]).multiply(new THREE.Matrix4().makeTranslation(width / 2, height / 2, 0));
    return pose.setPosition(new THREE.Vector3().setFromMatrixPosition(pose).multiplyScalar(this.widths[number] / width));
  }

  aim(camera) {
    const { video, isOn } = this.phoneCamera;
    if (!isOn) return;
    if (video.width !== video.videoWidth || video.height !== video.videoHeight) this.track();
    new THREE.Matrix4().decompose(camera.position, camera.quaternion, camera.scale);
    setLens(camera, this.phoneCamera.fov(PRINT_LENS, camera.aspect), Math.min(...this.widths, 1) / 20);
  }
}
