// Fetches scene.json, and declares its type. A test checks real exports against that type.
import { PageError } from "./page.js";

/** @import { CameraData, Placement, SceneData } from "../../templates/timeline.js" */

/**
 * The branding and the words, which export/page.py writes.
 * @typedef {object} Branding
 * @property {string | null} logo
 * @property {string} color
 * @property {string} ink The colour of text.
 * @property {string[]} hints The pictures to scan.
 * @property {Record<string, Record<string, string>>} words By language, and then by key.
 */
/**
 * XR-Frame's render states, with its enums by name.
 * @typedef {object} RenderStates
 * @property {boolean} blendOn
 * @property {string} blendFunc
 * @property {string} blendSrc
 * @property {string} blendDst
 * @property {string} blendSrcAlpha
 * @property {string} blendDstAlpha
 * @property {boolean} cullOn
 * @property {"FRONT" | "BACK" | "NONE"} cullFace
 * @property {boolean} depthWrite
 * @property {boolean} depthTestOn
 * @property {string} depthTestComp
 * @property {number} colorWrite
 */
/**
 * @typedef {object} EffectData
 * @property {number} queue
 * @property {Record<string, number[]>} uniforms
 * @property {Record<string, string>} images The name of each sampler's default texture.
 * @property {{ states: RenderStates, vertex: string, fragment: string }[]} passes
 */
/**
 * @typedef {object} QuadData
 * @property {string} effect
 * @property {[number, number]} size
 * @property {Record<string, number[]>} uniforms Those in which it differs from its effect.
 * @property {string | null} videoKey The sampler that shows its clip.
 * @property {Record<string, string>} textures Paths, by sampler.
 */
/**
 * @typedef {object} SolidData
 * @property {string} model
 * @property {{ defines: Record<string, number>, uniforms: Record<string, number[]> }[]} materials
 * @property {number[]} scale
 * @property {boolean} occluder
 */
/**
 * @typedef {{ bytes: number, digest?: string, packed?: number }} FileData `packed` is the size of a `.gz` copy beside it.
 * @typedef {{ compiled: string | null, pictures: string[], widths: number[] }} Prints The widths are in metres.
 * @typedef {{ vertexShader: string, fragmentShader: string }} Shaders
 */
/**
 * The whole of scene.json, which export/web/site.py and site_data.py write.
 * @typedef {object} Site
 * @property {Branding} page
 * @property {string} background
 * @property {SceneData} scene
 * @property {{ under: number | null, placement: Placement, shape: QuadData | SolidData | null }[]} nodes One for each object.
 * @property {string[]} clips Paths, by the number of the player.
 * @property {Record<string, EffectData>} effects
 * @property {string[]} first The files without which nothing can be shown.
 * @property {Shaders} [solidShaders]
 * @property {{ height: number, tilt: number }} [floor]
 * @property {CameraData} [overview] The camera for a visitor whose own is off.
 * @property {string[]} libraries
 * @property {Prints} [prints]
 * @property {Record<string, FileData>} files
 */

/** @returns {Promise<Site>} */
export function fetchSite() {
  return fetch("scene.json", { cache: "no-cache" }).then((response) => response.json()).catch(({ message }) => {
    throw new PageError("failed", `scene.json did not load: ${message}`);
  });
}
