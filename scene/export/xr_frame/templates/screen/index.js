// Shows what the visitor sees round the scene: loading, the hint, the buttons and any problem.
import { insetsOf } from "./insets.js";
import page from "./page-data.js";

/**
 * The branding and the words, which export/xr_frame/project.py writes.
 * @typedef {object} PageData
 * @property {string | null} logo
 * @property {string} color
 * @property {string} ink The colour of text.
 * @property {string[]} hints The pictures to scan.
 * @property {Record<string, Record<string, string>>} words By language, and then by key.
 * @property {boolean} hasTitle
 * @property {boolean} hasCamera
 * @property {boolean} hasFloor
 * @property {boolean} hasPins
 * @property {boolean} hasSound
 */

// The first base library that can pause a clip.
const OLDEST_LIBRARY = [2, 33];
// A clip that cannot be had may raise no error, so this long with no progress is taken for one.
const PATIENCE_MILLISECONDS = 30000;
// In fewer points than these, the hint's pictures go beside its words.
const LOW_ROOM = 160;

Component({
  // These give the size of the picture, in the screen's own pixels.
  properties: { width: Number, height: Number },

  data: {
    logo: page.logo,
    color: page.color,
    ink: page.ink,
    hints: page.hints,
    hasFloor: page.hasFloor,
    hasPins: page.hasPins,
    hasSound: page.hasSound,
    words: page.words.en,
    frame: { width: 0, height: 0 },
    insets: [0, 0, 0, 0], // what pinned objects keep clear of
    room: { style: "", isLow: false }, // where they leave room for the hint
    isMounted: false,
    phase: "loading", // then "searching", "fetching" a book's page, or "showing"
    percent: 0,
    problem: "", // a key of `words`
    isMuted: false,
    isAway: false,
    photos: 0,
    moves: 0,
  },

  observers: {
    "width, height"() {
      if (this.data.isMounted) this.measure();
    },
  },

  lifetimes: {
    attached() {
      const language = wx.getAppBaseInfo().language.slice(0, 2).toLowerCase();
      this.setData({ words: page.words[language] || page.words.en });
      if (page.hasTitle) wx.setNavigationBarTitle({ title: this.data.words.title });
    },

    ready() {
      this.start();
    },

    detached() {
      clearTimeout(this.timer);
    },
  },

  pageLifetimes: {
    hide() {
      this.setData({ isAway: true });
    },

    show() {
      const wasAway = this.data.isAway;
      this.setData({ isAway: false });
      // The visitor may be back from the settings.
      if (wasAway && this.data.problem === "denied") this.start();
    },
  },

  methods: {
    /** Mounts a new scene each time, since XR-Frame retries neither a file nor the camera. */
    start() {
      const [major, minor] = wx.getAppBaseInfo().SDKVersion.split(".").map(Number);
      if ((major - OLDEST_LIBRARY[0] || minor - OLDEST_LIBRARY[1]) < 0) {
        this.stop("unsupported");
        return;
      }
      const mount = () => this.measure(() => {
        this.setData({ isMounted: true });
        this.wait();
      });
      this.setData({ isMounted: false, phase: "loading", percent: 0, problem: "" }, () => {
        if (page.hasCamera) wx.authorize({ scope: "scope.camera", success: mount, fail: () => this.stop("denied") });
        else mount();
      });
    },

    /** @param {string} problem */
    stop(problem) {
      clearTimeout(this.timer);
      this.setData({ problem, isMounted: false });
    },

    measure(then = () => {}) {
      /** @type {(selector: string, use: (box: WechatMiniprogram.BoundingClientRectResult) => void) => void} */
      const find = (selector, use) => { this.createSelectorQuery().select(selector).boundingClientRect(use).exec(); };
      find(".stage", (stage) => {
        const frame = { width: stage.width, height: stage.height };
        if (page.hasPins) find(".reserved", (buttons) => this.setData({ frame, insets: insetsOf(stage, buttons) }, then));
        else this.setData({ frame }, then);
      });
    },

    /** @param {{ detail: { room: number[] } }} event */
    onRoom({ detail: { room: [left, top, right, bottom] } }) {
      this.setData({ room: { style: `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px;`, isLow: bottom - top < LOW_ROOM } });
    },

    /** Starts the wait for progress again. If that runs out, the scene goes on loading behind the message, and clears it if it gets there. */
    wait() {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.setData({ problem: "failed" }), PATIENCE_MILLISECONDS);
    },

    /** @param {{ detail: { progress: number } }} event */
    onProgress({ detail }) {
      if (!this.data.isMounted || this.data.phase !== "loading") return;
      this.setData({ percent: Math.max(this.data.percent, Math.round(100 * detail.progress)), problem: "" });
      this.wait();
    },

    /** @param {{ detail: { phase: string } }} event */
    onPhase({ detail }) {
      if (!this.data.isMounted) return;
      clearTimeout(this.timer);
      this.setData({ phase: detail.phase, problem: "" });
    },

    /**
     * Shows the first problem only, which is the cause of any that follow.
     * @param {{ detail: { problem: string } }} event
     */
    onProblem({ detail }) {
      if (this.data.isMounted) this.stop(detail.problem);
    },

    /**
     * Passes an event of the scene to the page, whose own code may count it.
     * @param {{ detail: { name: string, detail: object } }} event
     */
    onVisit({ detail }) {
      this.triggerEvent(detail.name, detail.detail);
    },

    /** Says that a file of a book is missing. The rest plays on, and the file is tried again. */
    onPartial() {
      wx.showToast({ title: this.data.words.failed, icon: "none", duration: 3000 });
    },

    // WeChat asks for the camera only once. After that, it is a setting of the phone's or of its own.
    retry() {
      if (this.data.problem !== "denied") this.start();
      else if (wx.getAppAuthorizeSetting().cameraAuthorized === "denied") wx.openAppAuthorizeSetting({ fail: () => this.start() });
      else wx.openSetting({ complete: () => this.data.problem && this.start() });
    },

    toggleSound() {
      this.setData({ isMuted: !this.data.isMuted });
    },

    move() {
      this.setData({ moves: this.data.moves + 1 });
    },

    takePhoto() {
      this.setData({ photos: this.data.photos + 1 });
    },

    /** @param {{ detail: { path?: string, done?: () => void } }} event */
    onPhoto({ detail: { path, done } }) {
      const { words } = this.data;
      if (!path) {
        wx.showToast({ title: words.unsupported, icon: "none" });
        return;
      }
      const fail = (/** @type {{ errMsg: string }} */ { errMsg }) => {
        if (/cancel/.test(errMsg)) return;
        wx.showModal({ content: words.album, success: ({ confirm }) => confirm && wx.openSetting() });
      };
      wx.saveImageToPhotosAlbum({ filePath: path, success: () => wx.showToast({ title: words.saved }), fail, complete: done });
    },
  },
});
