// Draws the meshes of a model or box with the desktop's own shader, in place of XR-Frame's.
const xr = wx.getXrFrameSystem();

const QUEUES = { occluder: 1, opaque: 1000 };

class Solid {
  /**
   * Copies of a model share the loader's materials, so each gets new ones of its own.
   * @param {import("XrFrame").Scene} scene
   * @param {import("XrFrame").GLTF} gltf
   */
  constructor(scene, gltf, data) {
    this.data = data;
    this.opacity = -1;
    this.materials = [];
    for (const [name, kinds] of Object.entries(data.nodes)) {
      gltf.getPrimitivesByNodeName(name).forEach((mesh, place) => {
        const kind = kinds[place];
        this.materials[kind] = this.materials[kind] || this.make(scene, mesh.material, data.kinds[kind]);
        mesh.material = this.materials[kind];
      });
    }
  }

  /**
   * @param {import("XrFrame").Scene} scene
   * @param {import("XrFrame").Material} loaded
   */
  make(scene, loaded, { effect, uniforms, maps }) {
    const material = scene.createMaterial(scene.assets.getAsset("effect", effect));
    for (const [key, value] of Object.entries(uniforms)) material.setVector(key, xr.Vector4.createFromArray(value));
    for (const key of maps) material.setTexture(key, loaded.getTexture(key));
    if (this.data.occluder) material.setRenderState("colorWrite", 0);
    return material;
  }

  /** @param {number} opacity */
  fade(opacity) {
    if (opacity === this.opacity) return;
    this.opacity = opacity;
    const { occluder, kinds, queue } = this.data;
    this.materials.forEach((material, kind) => {
      const isClear = !occluder && (opacity < 1 || kinds[kind].blends);
      material.setFloat("u_opacity", opacity);
      material.setRenderStates({ blendOn: isClear, depthWrite: !isClear });
      material.renderQueue = isClear ? queue : QUEUES[occluder ? "occluder" : "opaque"];
    });
  }
}

module.exports = { Solid };
