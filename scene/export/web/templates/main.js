// Loads scene.json and runs it. `window.alphastage.reload()` swaps in a newer one.

const HELD_TIME = new URLSearchParams(location.search).get("t");

class App {
  constructor() {
    const fail = (error) => this.fail(error);
    Object.assign(this, { downloads: new Downloads(), clips: [], textures: new Map(), awaited: [], state: "loading", fps: 0 });
    this.page = new Page({
      go: () => (this.state === "start" ? this.begin() : this.reload()),
      without: () => Object.assign(this, { isWithoutCamera: true }).reload(),
      mute: () => this.mixer.mute(true),
      unmute: () => this.mixer.mute(false),
      photo: () => this.page.savePhoto(this.photo()),
      start: () => this.unlock(),
      move: () => { this.view.place = null; },
    });
    this.phoneCamera = new PhoneCamera(fail);
    this.mixer = new Mixer(this.downloads);
    // Sound, and video in a phone that is saving power, may start only during a tap.
    for (const name of ["click", "touchend"]) document.addEventListener(name, () => this.unlock(), true);
    document.addEventListener("WeixinJSBridgeReady", () => this.unblock());
    document.addEventListener("visibilitychange", () => { this.wasAway = true; });
    addEventListener("online", () => this.trouble === "failed" && this.reload());
    setInterval(() => this.report(), 100);
    this.loading = Promise.resolve();
  }

  reload() {
    this.loading = this.loading.then(() => this.load()).catch((error) => this.fail(error));
    return this.loading;
  }

  status() {
    const { scene, present } = this.stage?.director || {};
    const anchors = Object.fromEntries((scene?.tracked ? scene.anchors : []).map(({ name }) => [name, present.has(name)]));
    return { state: this.state, fps: Math.round(this.fps), anchors };
  }

  fail(error) {
    this.trouble = error.word || "unsupported";
    console[CAMERA_TROUBLES.includes(error.word) ? "warn" : "error"](error.stack && !error.word ? error.stack : error.message);
    this.report();
  }

  async load() {
    const { downloads, page } = this;
    this.trouble = null;
    const site = await fetch("scene.json", { cache: "no-cache" }).then((response) => response.json()).catch(({ message }) => {
      throw new Trouble("failed", `scene.json did not load: ${message}`);
    });
    downloads.list(site.files);
    this.awaited = site.first;
    page.brand(site.page, (path) => downloads.address(path));
    const kind = await this.chooseView(site);
    const needsCamera = [PrintView, FaceView, GyroscopeView].includes(kind);
    this.isCameraDue = needsCamera;
    const opening = needsCamera ? this.phoneCamera.open(kind === FaceView) : Promise.resolve(this.phoneCamera.close());
    // It is asked for while the files arrive, and a refusal is shown at once.
    await Promise.all([opening, downloads.run(site.libraries), ...site.first.map((path) => downloads.url(path))]);
    await (this.starting ||= this.startRenderer());
    if (kind === PlainView && site.overview) site.scene.camera = site.overview;
    const stage = await Stage.build(site, { texture: (path) => this.texture(path), url: (path) => downloads.url(path) });
    const view = this.view?.constructor === kind ? this.view : this.makeView(kind);
    await view.start(site.prints || site.scene.bodies || site.floor);
    page.backdrop.style.background = kind === PlainView ? site.background : "none";
    this.show(stage, view);
    const rest = this.loadClipsAndSounds();
    if (HELD_TIME === null) rest.catch((error) => stage === this.stage && this.fail(error));
    else await this.hold(rest);
    requestAnimationFrame(() => requestAnimationFrame(() => { document.body.dataset.ready = "true"; }));
  }

  async chooseView({ prints, floor, scene }) {
    if (this.isWithoutCamera) return PlainView;
    if (prints) return PrintView;
    if (scene.bodies) return HELD_TIME === null ? FaceView : PlainView;
    if (!floor || HELD_TIME !== null) return PlainView;
    return !this.lacksWebXr && (await WebXrView.isSupported()) ? WebXrView : GyroscopeView;
  }

  makeView(kind) {
    if (kind === PrintView) return new PrintView(this.phoneCamera, this.downloads);
    if (kind === FaceView) return new FaceView(this.phoneCamera);
    if (kind === GyroscopeView) return new GyroscopeView(this.scene, this.phoneCamera);
    return kind === PlainView ? new PlainView() : new WebXrView(this.scene, this.page.root, (...tap) => this.tap(...tap));
  }

  async startRenderer() {
    const probe = document.createElement("canvas").getContext("webgl2");
    if (!probe) throw new Trouble("unsupported", "this browser has no WebGL 2");
    probe.getExtension("WEBGL_lose_context")?.loseContext();
    const app = this;
    AFRAME.registerComponent("stage", { tick: (_time, milliseconds) => app.tick(milliseconds / 1000) });
    document.body.insertAdjacentHTML("beforeend", `<a-scene stage renderer="antialias: true; maxCanvasWidth: 1920; maxCanvasHeight: 1920"
      xr-mode-ui="enabled: false" loading-screen="enabled: false" device-orientation-permission-ui="enabled: false">
      <a-camera position="0 0 0" look-controls="enabled: false" wasd-controls="enabled: false"></a-camera></a-scene>`);
    this.scene = document.body.lastElementChild;
    await new Promise((resolve) => this.scene.addEventListener("renderstart", resolve));
    this.scene.canvas.addEventListener("click", ({ clientX, clientY, isTrusted }) => {
      const raycaster = new THREE.Raycaster();
      raycaster.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), this.scene.camera);
      if (!this.scene.renderer.xr.isPresenting) this.tap(raycaster.ray, isTrusted);
    });
  }

  texture(path) {
    const address = this.downloads.address(path);
    if (!this.textures.has(address)) {
      this.textures.set(address, this.downloads.url(path).then((url) => new THREE.TextureLoader().loadAsync(url)).then(
        (texture) => Object.assign(texture, { flipY: false, anisotropy: 8 }),
        () => {
          this.textures.delete(address);
          throw new Trouble("failed", `${path} is not a picture`);
        },
      ));
    }
    return this.textures.get(address);
  }

  // Clips and pictures that have not changed are kept.
  show(stage, view) {
    const { downloads, stage: old } = this;
    const spare = this.clips;
    this.clips = stage.site.clips.map((path) => {
      const place = spare.findIndex(({ address }) => address === downloads.address(path));
      return place < 0 ? new Clip(downloads, path, (error) => this.fail(error)) : spare.splice(place, 1)[0];
    });
    spare.forEach((clip) => clip.close());
    this.users = this.clips.map((_, number) => stage.site.scene.objects.findIndex(({ player }) => player === number));
    for (const [address, texture] of this.textures) {
      if (!downloads.jobs.has(address) && this.textures.delete(address)) texture.then((each) => each.dispose());
    }
    if (view !== this.view) this.view?.close();
    if (old) stage.continueFrom(old);
    old?.root.removeFromParent();
    // Only once the new one has been drawn, so that their shaders are not compiled again.
    setTimeout(() => old?.close(), 1000);
    this.scene.object3D.add(stage.root);
    this.mixer.use(stage.director);
    Object.assign(this, { stage, view });
  }

  // One at a time, so that what plays first arrives first.
  async loadClipsAndSounds() {
    const { stage, mixer } = this;
    const { objects } = stage.site.scene;
    const isLater = ({ index }) => Number(stage.director.lineage(index).some((each) => objects[each].hidden || objects[each].paused));
    const jobs = [
      ...this.clips.map((clip, number) => ({ index: this.users[number], path: clip.path, run: () => clip.load(HELD_TIME !== null) })),
      ...mixer.voices.map((voice) => ({ index: voice.index, path: voice.path, run: () => mixer.load(voice) })),
    ].sort((a, b) => isLater(a) - isLater(b));
    this.awaited = jobs.map(({ path }) => path);
    for (const { run } of jobs) if (stage === this.stage) await run();
  }

  async hold(loading) {
    await loading;
    const { director } = this.stage;
    this.stage.locate(this.view);
    director.advance(Number(HELD_TIME));
    await Promise.all(this.clips.map((clip, number) => clip.hold(director.clip(this.users[number]).time)));
  }

  async begin() {
    try {
      await this.view.begin();
    } catch ({ message }) {
      console.warn(`WebXR did not start: ${message}`);
      Object.assign(this, { lacksWebXr: true }).reload();
    }
  }

  unlock() {
    this.mixer.unlock();
    this.unblock();
  }

  unblock() {
    this.phoneCamera.play();
    // Each video needs its own tap otherwise. Those that are not due are paused on the next frame.
    if (this.clips.some((clip) => clip.isBlocked)) this.clips.filter(({ video }) => video.src).forEach((clip) => clip.play());
  }

  tap(ray, isTrusted) {
    if (isTrusted) this.unlock();
    if (this.state === "placing") {
      this.view.choose(ray);
      return;
    }
    const link = this.stage?.tap(ray);
    if (link && isTrusted) window.open(link, link.startsWith("http") ? "_blank" : "_top", "noopener");
  }

  tick(seconds) {
    const { stage, view, clips, scene: { camera } } = this;
    if (!stage) return;
    const { director } = stage;
    this.fps += seconds > 0 ? (1 / seconds - this.fps) * Math.min(2 * seconds, 1) : 0;
    stage.locate(view);
    if (HELD_TIME === null) {
      const wanted = (number) => director.clip(this.users[number]);
      const isWaiting = () => Boolean(this.trouble) || clips.some((clip, number) => clip.isLate(wanted(number)));
      if (!isWaiting() && !this.wasAway) director.advance(seconds);
      Object.assign(this, { isWaiting: isWaiting(), wasAway: false });
      clips.forEach((clip, number) => clip.follow(wanted(number), this.isWaiting));
      this.mixer.follow(this.isWaiting);
    }
    if (!this.phoneCamera.isBlocked) this.phoneCamera.play();
    view.aim(camera, stage);
    stage.update(camera, view, clips);
    this.report();
  }

  report() {
    const { view, mixer, phoneCamera } = this;
    const done = this.downloads.done(this.awaited.filter((path) => path in this.downloads.files));
    const isAsking = this.isCameraDue && !phoneCamera.isOn && done === 1;
    this.state = this.trouble || view?.state || (isAsking ? "allow" : "loading");
    const isBlocked = phoneCamera.isBlocked || this.clips.some((clip) => clip.isBlocked);
    const isPlaying = this.state === "playing";
    const hasSound = mixer.voices.length > 0;
    const tools = [
      hasSound && mixer.isOn && (mixer.isMuted ? "unmute" : "mute"),
      isPlaying && view.place && "move",
      // WebXR keeps the camera's picture from the page.
      isPlaying && !(view instanceof WebXrView) && "photo",
    ];
    const prompt = isBlocked ? "play" : hasSound && !mixer.isOn && "sound";
    this.page.show(this.state, { done, isBare: HELD_TIME !== null, isWaiting: this.isWaiting && done < 1, prompt, tools });
  }

  photo() {
    const { renderer, object3D, camera, canvas: { width, height } } = this.scene;
    const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
    Object.assign(context, { fillStyle: this.stage.site.background }).fillRect(0, 0, width, height);
    if (this.phoneCamera.isOn) this.phoneCamera.drawOn(context);
    // A WebGL canvas can be read only right after it is drawn.
    renderer.render(object3D, camera);
    context.drawImage(this.scene.canvas, 0, 0);
    return context.canvas;
  }
}

document.addEventListener("DOMContentLoaded", () => {
  window.alphastage = new App();
  window.alphastage.reload();
});
