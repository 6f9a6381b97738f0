// Places the casters in the shadow map, and the map's tiles on their grounds. The markup has the cameras that draw it.
import { layOut } from "../../../templates/shadow-map.js";
import { anchorSpace, columnsOf, worldPose } from "./space.js";

/** @import { Material, Scene } from "XrFrame" */
/** @import { ShadowData } from "../../../templates/shadow-map.js" */
/** @import { Timeline } from "../../../templates/timeline.js" */
/** @import { Solid } from "./solids.js" */

const xr = wx.getXrFrameSystem();

/**
 * @param {Material} material
 * @param {Record<string, number[]>} uniforms
 */
function setUniforms(material, uniforms) {
  for (const [key, value] of Object.entries(uniforms)) {
    if (value.length > 4) material.setMatrix(key, xr.Matrix4.createFromArray(value));
    else material.setVector(key, xr.Vector4.createFromArray(value));
  }
}

/**
 * @param {Scene} scene
 * @param {Timeline} timeline
 * @param {ShadowData} data
 * @param {Map<number, Solid>} solids Those that have loaded, by the index of the object.
 */
export function castShadows(scene, timeline, data, solids) {
  const patches = layOut(data, (index) => timeline.opacity(index), (index) => {
    const pose = worldPose(scene.getElementById(`object-${index}`), anchorSpace(scene, timeline.scene.objects, index));
    const stretch = [...timeline.scores.stretch(index), 1];
    return columnsOf(pose).map((part, at) => part * stretch[at >> 2]);
  });
  data.grounds.forEach(({ casters }, number) => {
    const patch = patches.find(({ ground }) => ground === number);
    for (const onRugs of [0, 1]) {
      const element = scene.getElementById(`patch-${number}-${onRugs}`);
      const transform = element.getComponent(xr.Transform);
      transform.visible = Boolean(patch && (patch.hasRugs || !onRugs));
      if (!patch) continue;
      // Its transform places it, since XR-Frame culls by that.
      const { u_patch: [x, y, width, height], u_tile, u_rugs, u_rugHeights } = patch.uniforms;
      transform.position.setValue(x + width / 2, y + height / 2, 0);
      transform.scale.setValue(width, height, Math.max(width, height));
      setUniforms(element.getComponent(xr.Mesh).material, { u_tile, u_rugs, u_rugHeights });
    }
    for (const { index } of casters) {
      const [shape, uniforms, solid] = [scene.getElementById(`shape-${index}`), patch && patch.casts.get(index), solids.get(index)];
      const mesh = shape.getComponent(xr.Mesh);
      const materials = (mesh && [mesh.material]) || (solid && solid.materials);
      shape.getComponent(xr.Transform).visible = Boolean(uniforms && materials);
      if (uniforms && materials) materials.forEach((material) => setUniforms(material, uniforms));
    }
  });
}
