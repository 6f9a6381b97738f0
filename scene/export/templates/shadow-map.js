// Lays out the shadow map, which has a tile for the shadows on each ground. The twin is model/geometry/shadow_map.py.
// Matrices are 16 numbers, column by column.

/**
 * @typedef {object} CasterData
 * @property {number} index The object that is its shadow.
 * @property {number[]} box From the unit box round it to that object's space.
 * @property {number[]} shape From the unit quad, or from its model, to the same.
 * @property {boolean} isBehind Whether people hide it.
 */
/**
 * @typedef {object} GroundData
 * @property {number[]} matrix From its own space, in which it is the XY plane, to its anchor's.
 * @property {number[]} inverse
 * @property {number[]} slant Slides a point along the light to over its shadow.
 * @property {number} blur For each metre of height.
 * @property {number} hair The height up to which a quad lies on it.
 * @property {string} effect The one that draws its patch.
 * @property {CasterData[]} casters
 * @property {{ index: number, box: number[] }[]} rugs The objects that may lie on it, and so take its shadows.
 * @property {boolean} isPainted Whether it is only a part of a picture, which then takes them all.
 */
/**
 * The data that export/shadows.py writes.
 * @typedef {object} ShadowData
 * @property {number} side The map's, in texels.
 * @property {{ effect: string, side: number, step: number[], own: number }[]} steps Each reads the target before it, and the map is the first.
 * @property {GroundData[]} grounds
 */
/**
 * The shadows on one ground. `uniforms` are those of its patch, and of each caster by its object's index.
 * @typedef {object} Patch
 * @property {number} ground
 * @property {{ low: number[], high: number[], top: number }[]} lifted The casters that are only a hair off the ground.
 * @property {{ u_patch: number[], u_tile: number[], u_rugs: number[], u_rugHeights: number[] }} uniforms
 * @property {boolean} hasRugs
 * @property {Map<number, { u_toMap: number[], u_cast: number[] }>} casts
 */

const CELL = 32;
const WIDEST_BLUR = 0.91 * CELL;
const BLUR_REACH = 3.5;
const MARGIN = 3;
const FADE = 4;
const FLAT = 0.02;
const AXES = [0, 1];
const RUGS = [0, 1, 2, 3];
const RUG_MARGIN = 0.01;
// A small quad lies on a ground only up to this share of its longer side.
export const LOW = 0.1;

/** @type {(a: number[], b: number[]) => number[]} */
export const product = (a, b) => b.map((_, at) => [0, 1, 2, 3].reduce((sum, k) => sum + a[4 * k + (at % 4)] * b[at - (at % 4) + k], 0));

/** @type {(box: number[]) => number[]} Half of a box's reach along each axis. */
const halvesOf = (box) => [0, 1, 2].map((row) => (Math.abs(box[row]) + Math.abs(box[4 + row]) + Math.abs(box[8 + row])) / 2);

/**
 * Returns where a caster's shadow lies on its ground.
 * @param {GroundData} ground
 * @param {CasterData} caster
 * @param {number[]} pose From its object's space to its anchor's.
 */
function extent(ground, caster, pose) {
  const toGround = product(ground.inverse, pose);
  const box = product(toGround, caster.box);
  const [, width, size] = [0, 4, 8].map((at) => Math.hypot(box[at], box[at + 1], box[at + 2])).sort((a, b) => a - b);
  const laid = product(ground.slant, box);
  const half = halvesOf(laid);
  const top = laid[14] + half[2];
  const [low, high] = [-1, 1].map((side) => AXES.map((axis) => laid[12 + axis] + side * (half[axis] + BLUR_REACH * ground.blur * top)));
  const [casts, isLifted] = [width > 0 && top > Math.min(FLAT * width, ground.hair), top > 2 * half[2] && top <= ground.hair];
  return { caster, shape: product(ground.slant, product(toGround, caster.shape)), size, top, low, high, casts, isLifted };
}

/**
 * Returns the left, bottom, right, top and height of four rectangles round the rugs on a patch, or none if it has none.
 * @param {GroundData} ground
 * @param {number[][]} boxes From the unit box round each rug that shows to the ground.
 * @param {number[]} corner The patch's.
 * @param {number[]} span
 */
function rugsOn({ hair, isPainted }, boxes, corner, span) {
  const rows = isPainted ? [[-1, -1, 2, 2, 0]] : boxes.map((box) => {
    const half = halvesOf(box);
    const [low, high] = [-1, 1].map((side) => AXES.map((axis) => (box[12 + axis] + side * (half[axis] + RUG_MARGIN * Math.max(...span)) - corner[axis]) / span[axis]));
    const top = box[14] + half[2];
    const lies = top <= Math.min(hair, 2 * LOW * Math.max(half[0], half[1])) && AXES.every((axis) => low[axis] < 1 && high[axis] > 0);
    return lies ? [...low, ...high, top / Math.max(...span)] : [];
  }).filter((row) => row.length);
  if (!rows.length) return rows;
  // The last rectangle holds all that remain, and is repeated if there are too few.
  const last = Math.min(rows.length, RUGS.length) - 1;
  const rest = rows[last].map((_, side) => (side < 2 ? Math.min : Math.max)(...rows.slice(last).map((row) => row[side])));
  return RUGS.map((at) => (at < last ? rows[at] : rest));
}

/**
 * Returns a patch for each ground that has a shadow now.
 * @param {ShadowData} data
 * @param {(index: number) => number} darknessOf Gives a shadow's darkness, or a rug's opacity.
 * @param {(index: number) => number[]} poseOf Gives the matrix from an object's space to its anchor's.
 * @returns {Patch[]}
 */
export function layOut({ side: whole, grounds }, darknessOf, poseOf) {
  const shaded = grounds.map((ground, number) => {
    const showing = ground.casters.filter(({ index }) => darknessOf(index) > 0);
    const extents = showing.map((caster) => extent(ground, caster, poseOf(caster.index)));
    return { ground, number, extents: extents.filter(({ casts }) => casts) };
  }).filter(({ extents }) => extents.length);
  const columns = 2 ** Math.ceil(Math.log2(shaded.length) / 2);
  const side = whole / columns;
  return shaded.map(({ ground, number, extents }, at) => {
    const low = AXES.map((axis) => Math.min(...extents.map((each) => each.low[axis])));
    const high = AXES.map((axis) => Math.max(...extents.map((each) => each.high[axis])));
    const highest = Math.max(...extents.map(({ top }) => top));
    const widest = Math.max(high[0] - low[0], high[1] - low[1]) / (side - CELL - 2 * MARGIN);
    const texel = 2 ** Math.ceil(Math.log2(Math.max(widest, (ground.blur * highest) / WIDEST_BLUR)));
    const place = [at % columns, Math.floor(at / columns)];
    // The ground's origin is at this UV of the map.
    const origin = AXES.map((axis) => (place[axis] * side - Math.floor((low[axis] / texel - MARGIN) / CELL) * CELL) / whole);
    const scale = 1 / texel / whole;
    const corner = low.map((each) => each - 2 * texel);
    const span = AXES.map((axis) => high[axis] - low[axis] + 4 * texel);
    const casts = new Map(extents.map(({ caster: { index, isBehind }, shape, size }) => {
      const toMap = [2 * scale, 0, 0, 0, 0, 2 * scale, 0, 0, 0, 0, 1 / size, 0, 2 * origin[0] - 1, 2 * origin[1] - 1, 0, 1];
      return [index, { u_toMap: product(toMap, shape), u_cast: [(ground.blur * size) / texel, FADE * ground.blur, Number(!isBehind), darknessOf(index)] }];
    }));
    const tile = [...AXES.map((axis) => origin[axis] + corner[axis] * scale), ...span.map((each) => each * scale)];
    const boxes = ground.rugs.filter(({ index }) => darknessOf(index) > 0).map(({ index, box }) => product(ground.inverse, product(poseOf(index), box)));
    const rugs = rugsOn(ground, boxes, corner, span);
    const column = (/** @type {number} */ side) => RUGS.map((rug) => (rugs.length ? rugs[rug][side] : 0));
    const uniforms = { u_patch: [...corner, ...span], u_tile: tile, u_rugs: [...column(0), ...column(1), ...column(2), ...column(3)], u_rugHeights: column(4) };
    return { ground: number, lifted: extents.filter(({ isLifted }) => isLifted), uniforms, hasRugs: rugs.length > 0, casts };
  });
}
