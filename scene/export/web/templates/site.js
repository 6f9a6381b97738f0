// Declares the type of scene.json. A test checks real exports against it.

/** @import { Track } from "../../templates/keyframes.js" */
/** @import { Placement, SceneData } from "../../templates/timeline.js" */
/** @import { LightSetup } from "./light/meter.js" */
/** @import { BodyAnchor } from "./people/poses.js" */
/** @import { Setup } from "./tracker/session.js" */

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
 * @property {MaskName | null} mask The mask of people that hides it.
 */
/**
 * @typedef {object} SolidData
 * @property {string} model
 * @property {{ defines: Record<string, number>, uniforms: Record<string, number[]> }[]} materials
 * @property {Record<string, number[]>} uniforms Those that all its materials share, and that change.
 * @property {number[]} scale
 * @property {boolean} occluder
 * @property {MaskName | null} mask
 */
/**
 * @typedef {object} FileData
 * @property {number} bytes
 * @property {string} [integrity] Its hash, as Subresource Integrity writes it.
 * @property {string} [sample] Eight of its bytes, from just past a usual header, in Base64.
 * @property {string} [digest] Its version.
 * @property {number} [packed] The size of a `.gz` copy beside it.
 * @property {string} [url] Where a CDN has it, if the site does not.
 */
/**
 * What a visitor with no camera sees at one time. Unless they are placed, the anchors rest at the origin.
 * @typedef {object} Preview
 * @property {string[]} anchors
 * @property {number[]} [hidden] The objects that are left out, besides those of other anchors.
 * @property {{ poses: number[][], screens: Track<number[]> }} [placed] Each anchor's matrix; and by a screen's height over its
 *   width, how far away they are moved and the lens.
 */
/**
 * @typedef {object} Floor
 * @property {Record<string, number[]>} offsets The matrix from each floor to the one that the visitor places.
 * @property {Record<string, string[]>} movable What the visitor may do on each floor that allows anything.
 */
/**
 * What export/web/tracking.py writes.
 * @typedef {object} TrackerData
 * @property {string} script
 * @property {number} side The longer side of its frames, until the phone falls behind.
 * @property {Setup} setup
 * @property {string[]} targets The path of each print's, in the setup's order.
 */
/** @typedef {{ script: string, side: number, setup: LightSetup }} LightData `side` is the longer side of the pictures that it meters. */
/** @typedef {{ vertexShader: string, fragmentShader: string }} Shaders */
/** @typedef {"people" | "over_prints"} MaskName */
/** @typedef {{ path: string, part: number[] }} ModelFile `part` is the model's first byte and its end, since a file on a CDN may hold several. */
/**
 * @typedef {object} JobData
 * @property {Record<string, ModelFile>} models
 * @property {BodyAnchor[]} anchors
 * @property {number} most The number of faces or hands to follow.
 */
/**
 * What export/web/people.py writes.
 * @typedef {object} PeopleData
 * @property {string} worker
 * @property {{ simd: string[], plain: string[] }} runtimes The script and the binary of each build of TensorFlow Lite.
 * @property {{ face?: JobData, hand?: JobData, mask?: JobData }} jobs
 * @property {Record<string, number[]>} prints The size of each print whose objects are behind people.
 * @property {{ index: number, positions: number[][] }[]} heads Each unseen head's object, and its place in a plain picture and in a mirror.
 */
/**
 * The whole of scene.json, which export/web/site.py and site_data.py write.
 * @typedef {object} Site
 * @property {Branding} page
 * @property {string} background A colour, "checker" or "none".
 * @property {string} [facing] The camera that it uses: "user" or "environment".
 * @property {SceneData} scene
 * @property {{ under: number | null, placement: Placement, shape: QuadData | SolidData | null }[]} nodes One for each object.
 * @property {string[]} clips Paths, by the number of the player.
 * @property {Record<string, EffectData>} effects
 * @property {Shaders} [solidShaders]
 * @property {Shaders} [shadowShaders] Those of a solid in the shadow map.
 * @property {Floor} [floor]
 * @property {Preview[]} previews
 * @property {Record<string, string[]>} libraries The paths of each one's files.
 * @property {TrackerData} [tracker]
 * @property {Record<string, number>} [graces] The seconds for which each print, face or hand may be unseen.
 * @property {PeopleData} [people]
 * @property {LightData} [light]
 * @property {Record<string, FileData>} files
 */

export {};
