// Shows the phone's camera behind the scene. The camera is asked for once, and stays on through edits.
import { PageError } from "./page.js";

export class PhoneCamera {
  video = Object.assign(document.createElement("video"), { id: "camera", muted: true, hidden: true });
  /** @type {MediaStream | null} */
  stream = null;
  isFront = false;
  /** Whether the browser refuses to play it without a tap. */
  isBlocked = false;
  fail;

  /** @param {(error: Error) => void} fail */
  constructor(fail) {
    this.fail = fail;
    this.video.setAttribute("playsinline", "");
    document.body.append(this.video);
  }

  get isOn() {
    return Boolean(this.stream?.active && this.video.videoWidth);
  }

  /**
   * Opens the rear camera, or the front one, which is shown as a mirror.
   * @param {boolean} isFront
   */
  async open(isFront) {
    const { video } = this;
    if (this.isOn && isFront === this.isFront) return;
    this.close();
    this.isFront = isFront;
    video.style.transform = isFront ? "scaleX(-1)" : "";
    if (!navigator.mediaDevices?.getUserMedia) throw new PageError("insecure", "this page may not use a camera");
    const wanted = { audio: false, video: { facingMode: isFront ? "user" : "environment" } };
    this.stream = await navigator.mediaDevices.getUserMedia(wanted).catch(({ name, message }) => {
      throw new PageError(["NotAllowedError", "SecurityError"].includes(name) ? "denied" : "missing", `the camera: ${message}`);
    });
    this.stream.getVideoTracks()[0].onended = () => this.fail(new PageError("missing", "the camera stopped"));
    video.srcObject = this.stream;
    video.hidden = false;
    this.play();
    await new Promise((resolve) => { video.onloadedmetadata = resolve; });
  }

  play() {
    if (this.stream && this.video.paused) {
      this.video.play().then(() => { this.isBlocked = false; }, ({ name }) => { this.isBlocked = name === "NotAllowedError"; });
    }
  }

  close() {
    this.stream?.getTracks().forEach((track) => track.stop());
    this.stream = this.video.srcObject = null;
    this.video.hidden = true;
  }

  /**
   * Returns the vertical field of view of the part of the picture that fills the screen.
   * @param {number} half The tangent of half the whole picture's vertical field of view.
   * @param {number} aspect The screen's.
   */
  fov(half, aspect) {
    return (Math.atan(half * Math.min(this.video.videoWidth / this.video.videoHeight / aspect, 1)) * 360) / Math.PI;
  }

  /**
   * Draws the camera's picture as the screen shows it.
   * @param {CanvasRenderingContext2D} context
   */
  drawOn(context) {
    const { video: { videoWidth, videoHeight } } = this;
    const { width, height } = context.canvas;
    const zoom = Math.max(width / videoWidth, height / videoHeight);
    if (this.isFront) context.setTransform(-1, 0, 0, 1, width, 0);
    context.drawImage(this.video, (width - videoWidth * zoom) / 2, (height - videoHeight * zoom) / 2, videoWidth * zoom, videoHeight * zoom);
    context.resetTransform();
  }
}
