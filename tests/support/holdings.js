// Counts what a page holds, from outside it. `holdings()` gives the figures now, and `mostVideos` is their peak.
// `watchMiddle()` starts to fill `middles` with each frame's anchors that are found, its middle pixel, and whether it waits.
/* global alphastage, middles, mostVideos:writable */
window.mostVideos = 0;
window.middles = [];
{
  const [videos, textures, blobs] = [[], new Map(), new Map()];
  const open = () => videos.filter((video) => video.isOpen || video.srcObject).length;
  const wrap = (owner, name, after) => {
    const original = owner[name];
    owner[name] = function (...given) {
      const result = original.apply(this, given);
      after.call(this, result, ...given);
      return result;
    };
  };
  wrap(document, "createElement", (made, tag) => tag === "video" && videos.push(made));
  // An element keeps its decoder until it has been loaded with no source.
  wrap(HTMLMediaElement.prototype, "load", function () { this.isOpen = this.hasAttribute("src"); });
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "src");
  Object.defineProperty(HTMLMediaElement.prototype, "src", { get, set(address) {
    set.call(this, address);
    this.isOpen = true;
    mostVideos = Math.max(mostVideos, open());
  } });
  const gl = WebGL2RenderingContext.prototype;
  wrap(gl, "texStorage2D", function (_, target, levels, format, width, height) {
    textures.set(this.getParameter(this.TEXTURE_BINDING_2D), 4 * width * height * (levels > 1 ? 4 / 3 : 1));
  });
  wrap(gl, "texImage2D", function (_, ...given) {
    const video = given.find((each) => each?.videoWidth);
    if (video && !video.srcObject) textures.set(this.getParameter(this.TEXTURE_BINDING_2D), 4 * video.videoWidth * video.videoHeight);
  });
  wrap(gl, "deleteTexture", (_, texture) => textures.delete(texture));
  // The stand-in camera's pictures have a type, and the page's own have none.
  wrap(URL, "createObjectURL", (address, blob) => /javascript|png/.test(blob.type) || blobs.set(address, blob.size));
  wrap(URL, "revokeObjectURL", (_, address) => blobs.delete(address));
  const total = (sizes) => [...sizes.values()].reduce((sum, each) => sum + each, 0);
  window.holdings = () => ({ videos: open(), elements: videos.length, textures: textures.size, textureBytes: total(textures), blobs: blobs.size, blobBytes: total(blobs) });
  window.watchMiddle = () => wrap(alphastage.display, "draw", function () {
    const [context, pixel] = [this.renderer.getContext(), new Uint8Array(4)];
    context.readPixels(this.canvas.width / 2, this.canvas.height / 2, 1, 1, context.RGBA, context.UNSIGNED_BYTE, pixel);
    const { stage: { seen, timeline: { present } }, isWaiting } = alphastage;
    middles.push([[...present], [...pixel.slice(0, 3)], isWaiting || seen.size > present.size]);
  });
}
