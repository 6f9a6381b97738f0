// Draws the meshes of a model or box with the desktop's own shader, in place of XR-Frame's.
const xr = wx.getXrFrameSystem();

const MAPS = ["u_baseColorMap", "u_emissiveMap", "u_normalMap", "u_metallicRoughnessMap", "u_occlusionMap"];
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
        this.materials[kind] = this.materials[kind] || this.make(scene, data.kinds[kind], mesh.material);
        mesh.material = this.materials[kind];
      });
    }
  }

  /**
   * @param {import("XrFrame").Scene} scene
   * @param {import("XrFrame").Material} loaded
   */
  make(scene, { defines, uniforms }, loaded) {
    const material = scene.createMaterial(scene.assets.getAsset("effect", "solid"));
    material.setMacros(defines);
    for (const [key, value] of Object.entries(uniforms)) material.setVector(key, xr.Vector4.createFromArray(value));
    for (const key of MAPS) {
      if (defines[`${key.slice(2, -3).toUpperCase()}_UV`]) material.setTexture(key, loaded.getTexture(key));
    }
    if (this.data.occluder) material.setRenderState("colorWrite", 0);
    return material;
  }

  /** @param {number} opacity */
  fade(opacity) {
    if (opacity === this.opacity) return;
    this.opacity = opacity;
    const { occluder, kinds, queue } = this.data;
    this.materials.forEach((material, kind) => {
      const isClear = !occluder && (opacity < 1 || Boolean(kinds[kind].defines.BLEND));
      material.setFloat("u_opacity", opacity);
      material.setRenderStates({ blendOn: isClear, depthWrite: !isClear });
      material.renderQueue = isClear ? queue : QUEUES[occluder ? "occluder" : "opaque"];
    });
  }
}

module.exports = { Solid };
