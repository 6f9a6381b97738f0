// The XR-Frame component. It loads the scene, starts the stage, and tells the screen how that goes.
import "./effects/index.js";
import { Stage } from "./stage.js";
import chosen from "../../settings.js";

/** @import { Scene } from "XrFrame" */
/**
 * @template T
 * @typedef {{ detail: { value: T } }} XrEvent
 */

// The user's file may be older than some of these settings.
const settings = Object.assign({ markerScale: 1, floorScale: 1, showOutline: false, obeySilentSwitch: false, turnSeconds: 0.5 }, chosen);
/** @type {Record<string, string>} The problems, by VisionKit's status, with which XR-Frame ends its message. */
const CAMERA_PROBLEMS = { 104: "denied", 2003001: "denied", 2003002: "denied", 2003000: "missing" };

Component({
  // The screen counts `photos` and `moves` up to ask for one.
  properties: {
    silent: { type: Boolean, value: false, observer: "onSilent" },
    photos: { type: Number, value: 0, observer: "onPhoto" },
    moves: { type: Number, value: 0, observer: "onMove" },
    insets: { type: Array, value: [0, 0, 0, 0], observer: "onInsets" },
  },

  data: { loaded: false, showOutline: settings.showOutline },

  lifetimes: {
    detached() {
      if (this.stage) this.stage.close();
    },
  },

  methods: {
    /** @param {XrEvent<Scene>} event */
    onReady({ detail }) {
      const scene = this.scene = detail.value;
      // In DevTools and on a computer, there is no event to say so.
      if (scene.ar && !scene.ar.supported) this.triggerEvent("problem", { problem: "unsupported" });
      // With nothing to load, XR-Frame would never say that it has loaded.
      else if (this.hasAssets || !scene.getElementById("assets")) this.begin(scene);
    },

    /**
     * Reports the first half of the progress. The stage reports the second, as the clips and the camera get ready.
     * @param {XrEvent<{ progress: number }>} event
     */
    onProgress({ detail }) {
      this.triggerEvent("progress", { progress: detail.value.progress / 2 });
    },

    /** @param {XrEvent<{ errors: object }>} event */
    onLoaded({ detail }) {
      if (Object.keys(detail.value.errors).length) {
        this.triggerEvent("problem", { problem: "failed" });
        return;
      }
      this.hasAssets = true;
      if (this.scene) this.begin(this.scene);
    },

    /** @param {XrEvent<Error | undefined>} event */
    onCameraError({ detail }) {
      const [, status = ""] = /(\d+)\s*$/.exec(String(detail.value && detail.value.message)) || [];
      this.triggerEvent("problem", { problem: CAMERA_PROBLEMS[status] || "unsupported" });
    },

    /** @param {Scene} scene */
    begin(scene) {
      // The objects exist only once `loaded` has reached the markup.
      this.setData({ loaded: true }, () => {
        this.stage = new Stage(scene, settings, (name, detail) => this.triggerEvent(name, detail));
        this.onSilent();
        this.onInsets();
      });
    },

    onSilent() {
      if (this.stage) this.stage.setSound(!this.data.silent);
    },

    onInsets() {
      if (this.stage && this.stage.pinned && this.data.insets) this.stage.pinned.insets = this.data.insets;
    },

    onMove() {
      if (this.stage) this.stage.floor.show(false);
    },

    onPhoto() {
      if (!this.stage) return;
      const { scene } = this.stage;
      // XR-Frame removes the file once the screen is done with it.
      const save = (/** @type {string} */ path) => new Promise((done) => { this.triggerEvent("photo", { path, done }); });
      // The canvas may hold a picture only just after a tick has drawn one.
      new Promise((resolve) => { scene.event.addOnce("tick", resolve); })
        .then(() => scene.share.captureToLocalPath({ fileType: "jpg", quality: 0.92 }, save))
        .catch(() => this.triggerEvent("photo", {}));
    },
  },
});
