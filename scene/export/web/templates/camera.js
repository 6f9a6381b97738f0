// The phone's camera, behind the scene. It is asked for once, and stays on through edits.

class PhoneCamera {
  constructor(fail) {
    this.fail = fail;
    this.video = Object.assign(document.createElement("video"), { id: "camera", muted: true, hidden: true });
    this.video.setAttribute("playsinline", "");
    document.body.append(this.video);
  }

  get isOn() {
    return Boolean(this.video.srcObject?.active && this.video.videoWidth);
  }

  // The front one is shown as a mirror.
  async open(isFront) {
    const { video } = this;
    if (this.isOn && isFront === this.isFront) return;
    this.close();
    this.isFront = isFront;
    video.style.transform = isFront ? "scaleX(-1)" : "";
    if (!navigator.mediaDevices?.getUserMedia) throw new Trouble("insecure", "this page may not use a camera");
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ audio: false, video: { facingMode: isFront ? "user" : "environment" } });
    } catch ({ name, message }) {
      throw new Trouble(["NotAllowedError", "SecurityError"].includes(name) ? "denied" : "missing", `the camera: ${message}`);
    }
    video.srcObject.getVideoTracks()[0].onended = () => this.fail(new Trouble("missing", "the camera stopped"));
    video.hidden = false;
    this.play();
    await new Promise((resolve) => { video.onloadedmetadata = resolve; });
  }

  play() {
    if (this.video.srcObject && this.video.paused) {
      this.video.play().then(() => { this.isBlocked = false; }, ({ name }) => { this.isBlocked = name === "NotAllowedError"; });
    }
  }

  close() {
    this.video.srcObject?.getTracks().forEach((track) => track.stop());
    Object.assign(this.video, { srcObject: null, hidden: true });
  }

  // The vertical field of view of the part that fills the screen, given the tangent of half the whole's.
  fov(half, aspect) {
    return (Math.atan(half * Math.min(this.video.videoWidth / this.video.videoHeight / aspect, 1)) * 360) / Math.PI;
  }

  drawOn(context) {
    const { video: { videoWidth, videoHeight } } = this;
    const { width, height } = context.canvas;
    const zoom = Math.max(width / videoWidth, height / videoHeight);
    if (this.isFront) context.setTransform(-1, 0, 0, 1, width, 0);
    context.drawImage(this.video, (width - videoWidth * zoom) / 2, (height - videoHeight * zoom) / 2, videoWidth * zoom, videoHeight * zoom);
    context.resetTransform();
  }
}
