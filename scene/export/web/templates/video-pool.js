// Lends video elements to clips. A phone that is saving power plays only an element that a tap has started, so they are used again.

export class VideoPool {
  /** @type {HTMLVideoElement[]} Those with no source. */
  spare = [];
  lent = 0;
  /** The number of elements that are kept. */
  size = 0;

  /**
   * Makes the elements early, so that the first tap unlocks them all.
   * @param {number} size
   */
  resize(size) {
    this.size = size;
    while (this.spare.length + this.lent < size) this.spare.push(makeVideo());
    this.spare.splice(Math.max(size - this.lent, 0)).forEach((video) => video.remove());
  }

  take() {
    this.lent += 1;
    return this.spare.pop() || makeVideo();
  }

  /**
   * Takes an element back, and frees its decoder, which only loading it with no source does at once.
   * @param {HTMLVideoElement} video
   */
  give(video) {
    video.onprogress = video.onseeked = video.onerror = null;
    video.removeAttribute("src");
    video.load();
    this.lent -= 1;
    this.spare.unshift(video);
    this.resize(this.size);
  }

  /** Lets the spare elements play later with no tap of their own. It has to be called during a tap. */
  unlock() {
    for (const video of this.spare) {
      video.play().catch(() => {});
      video.pause();
    }
  }
}

function makeVideo() {
  const video = Object.assign(document.createElement("video"), { className: "clip", muted: true, preload: "auto" });
  // The last two are for WeChat's browser.
  for (const name of ["playsinline", "webkit-playsinline", "x5-playsinline"]) video.setAttribute(name, "");
  return document.body.appendChild(video);
}
