// The XR-Frame component. It loads the scene, starts the stage, and tells the screen how that goes.
require("./effects/index.js");
const { Stage } = require("./stage.js");

// The user's file may be older than some of these.
const settings = Object.assign({ markerScale: 1, floorScale: 1, showOutline: false }, require("../../settings.js"));
// By VisionKit's status, with which XR-Frame ends its message.
const CAMERA_PROBLEMS = { 104: "denied", 2003001: "denied", 2003002: "denied", 2003000: "missing" };

Component({
  // The screen counts `photos` and `moves` up to ask for one.
  properties: {
    silent: { type: Boolean, value: false, observer: "onSilent" },
    photos: { type: Number, value: 0, observer: "onPhoto" },
    moves: { type: Number, value: 0, observer: "onMove" },
  },

  data: { loaded: false, showOutline: settings.showOutline },

  lifetimes: {
    detached() {
      if (this["stage"]) this["stage"].close();
    },
  },

  methods: {
    onReady({ detail }) {
      /** @type {import("XrFrame").Scene} */
      const scene = detail.value;
      Object.assign(this, { scene });
      // In DevTools and on a computer, there is no event to say so.
      if (scene.ar && !scene.ar.supported) this.triggerEvent("problem", { problem: "unsupported" });
      // With nothing to load, XR-Frame would never say that it has loaded.
      else if (this["hasAssets"] || !scene.getElementById("assets")) this.begin();
    },

    // The first half. The stage reports the second, as the clips and the camera get ready.
    onProgress({ detail }) {
      this.triggerEvent("progress", { progress: detail.value.progress / 2 });
    },

    onLoaded({ detail }) {
      if (Object.keys(detail.value.errors).length) {
        this.triggerEvent("problem", { problem: "failed" });
        return;
      }
      Object.assign(this, { hasAssets: true });
      if (this["scene"]) this.begin();
    },

    onCameraError({ detail }) {
      const [, status] = /(\d+)\s*$/.exec(String(detail.value && detail.value.message)) || [];
      this.triggerEvent("problem", { problem: CAMERA_PROBLEMS[status] || "unsupported" });
    },

    begin() {
      // The objects exist only once `loaded` has reached the markup.
      this.setData({ loaded: true }, () => {
        Object.assign(this, { stage: new Stage(this["scene"], settings, (name, detail) => this.triggerEvent(name, detail)) });
        this.onSilent();
      });
    },

    onSilent() {
      if (this["stage"]) this["stage"].setSound(!this.data.silent);
    },

    onMove() {
      if (this["stage"]) this["stage"].floor.show(false);
    },

    onPhoto() {
      if (!this["stage"]) return;
      /** @type {import("XrFrame").Scene} */
      const scene = this["scene"];
      // XR-Frame removes the file once the screen is done with it.
      const save = (path) => new Promise((done) => { this.triggerEvent("photo", { path, done }); });
      // The canvas may hold a picture only just after a tick has drawn one.
      new Promise((resolve) => { scene.event.addOnce("tick", resolve); })
        .then(() => scene.share.captureToLocalPath({ fileType: "jpg", quality: 0.92 }, save))
        .catch(() => this.triggerEvent("photo", {}));
    },
  },
});
