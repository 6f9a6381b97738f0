// Loads scene.json and runs it. `window.alphastage.reload()` swaps in a newer one.
import { withoutStamps } from "../../templates/visit.js";
import { CameraSwitch } from "./camera-switch.js";
import { CameraView } from "./camera-view.js";
import { PhoneCamera } from "./camera.js";
import { Display } from "./display.js";
import { fetchSite, STALL_SECONDS } from "./download.js";
import { Downloads } from "./downloads.js";
import { FloorView, WebXrView } from "./floor.js";
import { Frames } from "./frames.js";
import { Gestures } from "./gestures.js";
import { loadThree } from "./libraries.js";
import { Lighting } from "./lighting.js";
import { firstObjects, Media } from "./media.js";
import { CAMERA_PROBLEMS, Page, PageError } from "./page.js";
import { showMasks } from "./people/cover.js";
import { peopleFiles } from "./people/job-worker.js";
import { People } from "./people/people.js";
import { Recorder } from "./recorder.js";
import { Sharing } from "./sharing.js";
import { pathsOf, Stage } from "./stage.js";
import { Tracker } from "./tracking.js";
import { PlainView } from "./views.js";
import { forgetIfAsked, makeVisit } from "./visits.js";

/** @import { Ray } from "three" */
/** @import { Site } from "./site.js" */
/** @import { View } from "./views.js" */
/** @typedef {typeof PlainView | typeof CameraView | typeof WebXrView} ViewKind */

// The time at which `?t=` holds the scene, or null.
const HELD_TIME = new URLSearchParams(location.search).get("t");
const RETRY_SECONDS = 5;
// A stream that waits for less than this gets no word.
const BUFFERING_SECONDS = 0.5;

export class App {
  downloads = new Downloads();
  media = new Media(this.downloads);
  phoneCamera = new PhoneCamera((error) => this.fail(error));
  people = new People(this.phoneCamera, this.downloads, (error) => this.fail(error));
  tracker = new Tracker(this.phoneCamera, this.downloads, (error) => this.fail(error));
  lighting = new Lighting(this.phoneCamera, this.downloads);
  cameraSwitch = new CameraSwitch(this.phoneCamera);
  /** @type {Page} */
  page = new Page({
    go: () => (this.state === "start" ? this.begin() : this.retry()),
    without: () => this.useCamera(false),
    lens: () => this.useCamera(true),
    previous: () => this.plainView?.turn(-1),
    next: () => this.plainView?.turn(1),
    mute: () => this.media.mixer.mute(true),
    unmute: () => this.media.mixer.mute(false),
    photo: () => this.display && this.sharing.offerPhoto(this.display.snapshot().canvas),
    record: () => this.display && this.recorder.record(this.display),
    stop: () => this.recorder.stop(),
    flip: () => this.cameraSwitch.next().then((isDone) => isDone || this.page.notify(["unswitched"]), (error) => this.fail(error)),
    start: () => this.media.loader.retry(),
    move: () => { if (this.floorView) this.floorView.place = null; },
  });
  sharing = new Sharing(this.page, this.media.mixer);
  recorder = new Recorder(this.page, this.media.mixer, this.sharing);
  visit = makeVisit(false);
  /** @type {Gestures | undefined} */
  gestures;
  /** @type {Frames | undefined} */
  frames;
  /** @type {Display | undefined} */
  display;
  /** @type {Stage | undefined} */
  stage;
  /** @type {View | undefined} */
  view;
  /** @type {string[]} The files without which nothing can be shown. */
  awaited = [];
  /** The last load, which the next one waits for. */
  loading = Promise.resolve();
  state = "loading";
  /** The key of the words on what went wrong, or "". */
  problem = "";
  retryTimer = 0;
  fps = 0;
  /** @type {number | null} When the last tick was. Time does not count while the page is hidden. */
  tickedAt = null;
  /** Whether the loading screen covers a scene that is about to be shown in another way. */
  isChanging = false;
  isWithoutCamera = false;
  lacksWebXr = false;
  /** Whether the clocks are waiting for a clip, or for a problem to pass. */
  isWaiting = false;

  constructor() {
    // Sound, and video in a phone that is saving power, may start only during a tap.
    for (const name of ["click", "touchend"]) document.addEventListener(name, () => this.unlock(), true);
    document.addEventListener("WeixinJSBridgeReady", () => this.unblock());
    document.addEventListener("visibilitychange", () => { this.tickedAt = null; });
    addEventListener("online", () => (this.problem === "failed" ? this.retry() : this.media.loader.retry()));
    // Each print's QR code may open a tab of its own.
    for (const name of ["storage", "visibilitychange"]) addEventListener(name, () => this.recall(this.stage));
    forgetIfAsked();
    setInterval(() => this.report(), 100);
  }

  /** The view, if it is one in which the visitor places the scene. */
  get floorView() {
    return this.view instanceof FloorView ? this.view : null;
  }

  get plainView() {
    return this.view instanceof PlainView ? this.view : null;
  }

  /**
   * Loads scene.json, and swaps it in once its files are there. `alphastage serve` calls this after each edit.
   * @param {Site} [site] One that has just been fetched.
   */
  reload(site) {
    this.loading = this.loading.then(() => this.load(site)).catch((error) => this.fail(error));
    return this.loading;
  }

  /** Loads again, behind the loading screen. */
  retry() {
    const isStopped = this.problem === "stopped";
    [this.problem, this.isChanging] = ["", true];
    if (isStopped) location.reload();
    else this.reload();
  }

  /** @param {boolean} isUsed */
  useCamera(isUsed) {
    this.isWithoutCamera = !isUsed;
    this.retry();
  }

  /** Returns what `alphastage serve` reports of the page. */
  status() {
    const timeline = this.stage?.timeline;
    const names = timeline?.scene.tracked ? timeline.scene.anchors : [];
    const anchors = Object.fromEntries(names.map((name) => [name, Boolean(timeline?.present.has(name))]));
    const { worker, pace: { milliseconds }, side } = this.tracker;
    return { state: this.state, fps: Math.round(this.fps), anchors, tracking: worker && milliseconds ? { milliseconds, side } : undefined };
  }

  /**
   * Shows a problem to the visitor, and logs its cause.
   * @param {Error} error
   */
  fail(error) {
    const isKnown = error instanceof PageError;
    this.problem = isKnown ? error.problem : "unsupported";
    const isOfTheCamera = CAMERA_PROBLEMS.includes(this.problem);
    console[isOfTheCamera ? "warn" : "error"](isKnown ? error.message : `${error}\n${error.stack}`);
    clearTimeout(this.retryTimer);
    if (this.problem === "failed") this.retryTimer = setTimeout(() => this.reload(), 1000 * RETRY_SECONDS);
    // A page that is held is opened to be looked at, and not to be asked.
    if (isOfTheCamera && HELD_TIME !== null) this.useCamera(false);
    this.report();
  }

  /** @param {Site} [fetched] */
  async load(fetched) {
    const { downloads, media, stage: old } = this;
    clearTimeout(this.retryTimer);
    const site = fetched || await fetchSite().catch(({ message }) => {
      throw new PageError("failed", `scene.json did not load: ${message}`);
    });
    downloads.list(site.files);
    downloads.pause([]);
    this.page.brand(site.page, (path) => downloads.url(path));
    const kind = await this.chooseView(site);
    const tracker = (kind === CameraView && site.tracker) || null;
    const light = (kind === CameraView && site.light) || null;
    const isFirst = firstObjects(site, old?.inView);
    const { three, gltf = [] } = site.libraries;
    const shapes = site.nodes.flatMap(({ shape }, index) => (shape && isFirst[index] ? pathsOf(shape) : []));
    media.loader.incoming = shapes;
    this.awaited = [...three, ...gltf, ...[tracker, light].flatMap((each) => (each ? [each.script] : [])), ...shapes];
    // The first target comes with the code, and nothing waits for it. The loader tries it again if it fails.
    if (tracker?.targets.length && !this.tracker.targets.size) downloads.url(tracker.targets[0]).catch(() => {});
    const needsCamera = kind === PlainView ? !site.scene.tracked && !this.isWithoutCamera : kind !== WebXrView;
    if (needsCamera) this.awaited.push(...peopleFiles(site.people));
    // The camera is asked for while the files arrive, and a refusal is shown at once.
    const opening = this.cameraSwitch.open(site, needsCamera);
    await Promise.all([opening, ...this.awaited.map((path) => downloads.url(path))]);
    await loadThree(downloads, site.libraries);
    const display = (this.display ||= this.makeDisplay(site.background === "none" && !site.facing));
    // A hunt is not won by leafing through its prints.
    if (kind === PlainView && site.scene.tracked && HELD_TIME === null) site.scene = withoutStamps(site.scene);
    const stage = new Stage(site, media);
    await Promise.all(stage.parts.filter(({ users }) => isFirst[users[0]]).map((part) => part.load()));
    const view = this.view?.constructor === kind ? this.view : this.makeView(kind, display);
    try {
      await Promise.all([this.tracker.start(tracker), this.people.start(needsCamera ? site : null)]);
      await this.lighting.start(light);
      view.start(site);
    } catch (error) {
      if (view !== this.view) view.close();
      throw error;
    }
    this.show(stage, view, display);
    if (HELD_TIME !== null) await this.hold(stage, view, display);
    [this.problem, this.isChanging] = ["", false];
    requestAnimationFrame(() => requestAnimationFrame(() => { document.body.dataset.ready = "true"; }));
  }

  /**
   * @param {Site} site
   * @returns {Promise<ViewKind>}
   */
  async chooseView({ tracker, floor, people, scene }) {
    if (this.isWithoutCamera) return PlainView;
    if (tracker?.targets.length || scene.bodies) return CameraView;
    if (!floor || HELD_TIME !== null) return PlainView;
    // WebXR keeps the camera's picture from the page, so no prints or people could be found in it.
    return !people && !this.lacksWebXr && (await WebXrView.isSupported()) ? WebXrView : CameraView;
  }

  /**
   * @param {ViewKind} kind
   * @param {Display} display
   * @returns {View}
   */
  makeView(kind, display) {
    if (kind === CameraView) return new CameraView(display, this.tracker);
    return kind === PlainView ? new PlainView() : new WebXrView(display, this.page.root, (...tap) => this.tap(...tap));
  }

  /** @param {boolean} isClear */
  makeDisplay(isClear) {
    const display = new Display(isClear);
    this.frames = new Frames(display.renderer, this.phoneCamera, this.tracker, this.people, this.lighting);
    this.gestures = new Gestures(display, this.page);
    display.canvas.onclick = (event) => display.renderer.xr.isPresenting || this.tap(display.ray(event), event.isTrusted);
    // A phone that is short of memory takes the context away, and may or may not give it back.
    display.canvas.addEventListener("webglcontextlost", () => { this.problem = "stopped"; });
    display.canvas.addEventListener("webglcontextrestored", () => { this.problem = ""; });
    display.renderer.setAnimationLoop(() => this.tick(display));
    return display;
  }

  /**
   * Swaps in a new stage, in the state that it would have reached by all that has happened.
   * @param {Stage} stage
   * @param {View} view
   * @param {Display} display
   */
  show(stage, view, display) {
    const { stage: old } = this;
    const isWithoutCamera = stage.site.scene.tracked && view instanceof PlainView;
    const isNewVisit = isWithoutCamera !== this.visit.isReadOnly;
    if (isNewVisit) this.visit = makeVisit(isWithoutCamera);
    // What was counted without the camera does not count with it.
    if (old && HELD_TIME === null && !(isNewVisit && stage.timeline.counters.size)) stage.timeline.replay(old.timeline);
    this.recall(stage);
    if (view !== this.view) this.view?.close();
    old?.root.removeFromParent();
    // The old stage is closed once the new one has been drawn, so that their shaders are not compiled again.
    setTimeout(() => old?.close(), 1000);
    display.scene.add(stage.root);
    this.media.use(stage, HELD_TIME !== null, this.tracker.parts);
    [this.stage, this.view, this.tickedAt] = [stage, view, null];
  }

  /** @param {Stage} [stage] */
  recall(stage) {
    if (stage && HELD_TIME === null) this.visit.recall(stage.timeline);
  }

  /**
   * Shows the scene at HELD_TIME, once all that shows then has loaded.
   * @param {Stage} stage
   * @param {View} view
   * @param {Display} display
   */
  async hold(stage, view, display) {
    const locate = () => stage.locate(view.see(display.aspect, stage.viewpoint(display.aspect), null));
    locate();
    await this.media.settle(stage);
    // An anchor is found only once its objects have loaded.
    locate();
    stage.timeline.advance(Number(HELD_TIME));
    await this.media.settle(stage);
  }

  /** Begins a view that needed a tap. If WebXR does not start, our own tracker takes over. */
  async begin() {
    await this.floorView?.begin().catch((error) => {
      console.warn(`WebXR did not start: ${error.message}`);
      this.lacksWebXr = true;
      this.retry();
    });
  }

  /** Starts the sound and any blocked video. Browsers allow that only during a tap. */
  unlock() {
    this.media.mixer.unlock();
    this.unblock();
  }

  unblock() {
    this.phoneCamera.play();
    this.media.unblock();
  }

  /**
   * @param {Ray} ray In the camera's space.
   * @param {boolean} isTrusted Whether a person tapped, and not a script.
   */
  tap(ray, isTrusted) {
    if (isTrusted) this.unlock();
    if (this.gestures?.wasGesture) return;
    const index = this.stage?.pick(ray);
    if (index === undefined && this.state === "placing") this.floorView?.choose(ray);
    const link = index === undefined ? undefined : this.stage?.timeline.tap(index);
    if (this.stage && HELD_TIME === null) this.visit.follow(this.stage.timeline);
    if (link && isTrusted) window.open(link, link.startsWith("http") ? "_blank" : "_top", "noopener");
  }

  /** @param {Display} display */
  tick(display) {
    const { stage, view, media, phoneCamera } = this;
    const now = performance.now();
    const seconds = (now - (this.tickedAt ?? now)) / 1000;
    this.tickedAt = now;
    if (!stage || !view) return;
    const { timeline } = stage;
    this.fps += seconds > 0 ? (1 / seconds - this.fps) * Math.min(2 * seconds, 1) : 0;
    if (HELD_TIME === null && !this.isWaiting) timeline.advance(seconds);
    display.resize();
    const viewpoint = stage.viewpoint(display.aspect);
    this.lighting.placed = this.floorView?.place ? Object.keys(stage.site.floor?.offsets || {}) : [];
    const held = this.frames?.step(display.aspect) || null;
    const sight = view.see(display.aspect, viewpoint, held);
    this.gestures?.apply(sight, stage, this.floorView?.place || null);
    stage.locate(sight);
    media.load(stage);
    if (HELD_TIME === null) {
      this.visit.follow(timeline);
      this.isWaiting = Boolean(this.problem) || this.isChanging || media.isLate(stage);
      media.follow(timeline, this.isWaiting);
    } else {
      media.hold(timeline);
    }
    if (!phoneCamera.isBlocked) phoneCamera.play();
    display.aim(viewpoint, sight);
    this.page.keepHintsIn(stage.pinned?.follow(this.page.measure(HELD_TIME !== null), display.camera));
    stage.update(viewpoint, sight, media.clips, this.lighting.lights);
    showMasks(held?.persons?.masks, display.canvas);
    stage.shadows?.draw(display.renderer);
    display.draw(held?.picture || phoneCamera.picture, stage.site.background);
    this.recorder.follow(display, !this.problem && !(view instanceof WebXrView));
    this.report();
  }

  /** Works out the page's state, and shows it. */
  report() {
    const { view, downloads, phoneCamera, plainView, media: { mixer, loader, isBlocked } } = this;
    const isShowing = view && !this.isChanging;
    const done = downloads.done(isShowing ? loader.counted : this.awaited);
    const wasPlacing = this.state === "placing";
    this.state = this.problem || (isShowing && view.state) || (phoneCamera.isAsking && done === 1 ? "allow" : "loading");
    const isPlacing = this.state === "placing";
    const hasFound = view instanceof CameraView && view.hasFound;
    // A print plays while the floor beside it is still to be placed.
    const isPlaying = this.state === "playing" || (isPlacing && hasFound);
    const isScanning = this.state === "scanning" || (isPlacing && !hasFound && Boolean(this.tracker.data?.targets.length));
    if (isPlacing && !wasPlacing && this.tracker.sensor.state === "denied") this.page.notify(["motion"]);
    const hasSound = mixer.voices.length > 0;
    const tools = [
      ...(plainView && plainView.previews.length > 1 ? ["previous", "next"] : []),
      this.isWithoutCamera && "lens",
      hasSound && mixer.isOn && (mixer.isMuted ? "unmute" : "mute"),
      isPlaying && Boolean(this.floorView?.place) && "move",
      // WebXR keeps the camera's picture from the page.
      isPlaying && !(view instanceof WebXrView) && "photo",
      ...this.recorder.tools((isPlaying || this.state === "scanning") && !(view instanceof WebXrView)),
      this.cameraSwitch.isOffered && "flip",
    ];
    const prompt = (isBlocked || phoneCamera.isBlocked) ? "play" : (loader.failed.length > 0 && "partial") || (hasSound && !mixer.isOn ? "sound" : "");
    const starvedFor = Math.max(0, ...this.media.clips.map((clip) => clip.starvedFor));
    const [isBuffering, isStalled] = [starvedFor > BUFFERING_SECONDS, downloads.isStalled || starvedFor > STALL_SECONDS];
    this.page.show(this.state, { done, isBare: HELD_TIME !== null, isScanning, isBuffering, isStalled, prompt, tools });
  }
}

// index.html leaves the scene.json that it fetched on this script's element, and learns that the script ran when it is gone.
const script = /** @type {{ site?: Site }} */ (document.currentScript);
const { site } = script;
const start = () => (window.alphastage = new App()).reload(site);
if (document.body) start();
else document.addEventListener("DOMContentLoaded", start);
delete script.site;
