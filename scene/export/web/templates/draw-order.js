// Sorts quads from back to front. model/geometry/draw_order.py is the twin, for quads that need no cut.

/**
 * A quad's measures. `under` has the quads that must be drawn before it, and `next` counts those that the search has visited.
 * @typedef {Record<"place" | `${"" | "u" | "v" | "n"}${"x" | "y" | "z"}` | "clearance" | "size", number>
 *   & Record<"left" | "right" | "bottom" | "top" | "next", number> & { under: Measured[] }} Measured
 */

// Planes this close, as a share of the smaller quad's size, are one plane.
const COPLANAR = 2e-5;

/**
 * Returns a quad's middle, its half sides u and v, its plane with the normal toward the eye, and its bounds on screen.
 * @param {number[][]} corners
 * @param {number} place Its index among the quads.
 * @returns {Measured}
 */
function measureQuad(corners, place) {
  const [a, b, c, d] = corners;
  const ux = (b[0] - a[0]) / 2, uy = (b[1] - a[1]) / 2, uz = (b[2] - a[2]) / 2;
  const vx = (d[0] - a[0]) / 2, vy = (d[1] - a[1]) / 2, vz = (d[2] - a[2]) / 2;
  const x = a[0] + ux + vx, y = a[1] + uy + vy, z = a[2] + uz + vz;
  const px = uy * vz - uz * vy, py = uz * vx - ux * vz, pz = ux * vy - uy * vx;
  const scale = (px * x + py * y + pz * z > 0 ? -1 : 1) / Math.max(Math.sqrt(px * px + py * py + pz * pz), 1e-30);
  const nx = px * scale, ny = py * scale, nz = pz * scale;
  const isInFront = Math.max(a[2], b[2], c[2], d[2]) < 0;
  let left = Infinity, right = -Infinity, bottom = Infinity, top = -Infinity;
  for (const corner of corners) {
    const across = corner[0] / -corner[2], up = corner[1] / -corner[2];
    left = Math.min(left, isInFront ? across : -1e9);
    right = Math.max(right, isInFront ? across : 1e9);
    bottom = Math.min(bottom, isInFront ? up : -1e9);
    top = Math.max(top, isInFront ? up : 1e9);
  }
  const size = 2 * Math.sqrt((ux + vx) ** 2 + (uy + vy) ** 2 + (uz + vz) ** 2);
  return { place, x, y, z, ux, uy, uz, vx, vy, vz, nx, ny, nz, clearance: -(nx * x + ny * y + nz * z), size, left, right, bottom, top, under: [], next: -1 };
}

/** @type {(a: Measured, b: Measured) => number} The height of the middle of `b` above the plane of `a`. */
const heightAbove = (a, b) => a.nx * b.x + a.ny * b.y + a.nz * b.z + a.clearance;
/** @type {(a: Measured, b: Measured) => number} How far the corners of `b` reach above and below that height. */
const reachAbove = (a, b) => Math.abs(a.nx * b.ux + a.ny * b.uy + a.nz * b.uz) + Math.abs(a.nx * b.vx + a.ny * b.vy + a.nz * b.vz);

/**
 * Returns whether all of `b` is outside a plane through the eye and a side of `a`.
 * @param {Measured} a
 * @param {Measured} b
 */
function isBeside(a, b) {
  const x = a.y * a.uz - a.z * a.uy, y = a.z * a.ux - a.x * a.uz, z = a.x * a.uy - a.y * a.ux;
  const p = a.y * a.vz - a.z * a.vy, q = a.z * a.vx - a.x * a.vz, r = a.x * a.vy - a.y * a.vx;
  const nx = a.uy * a.vz - a.uz * a.vy, ny = a.uz * a.vx - a.ux * a.vz, nz = a.ux * a.vy - a.uy * a.vx;
  const sign = nx * a.x + ny * a.y + nz * a.z > 0 ? 1 : -1;
  /** @type {(i: number, j: number, k: number) => boolean} */
  const isOutside = (i, j, k) => sign * (i * b.x + j * b.y + k * b.z)
    + Math.abs(i * b.ux + j * b.uy + k * b.uz) + Math.abs(i * b.vx + j * b.vy + k * b.vz) < 0;
  return isOutside(nx + x, ny + y, nz + z) || isOutside(nx - x, ny - y, nz - z)
    || isOutside(nx + p, ny + q, nz + r) || isOutside(nx - p, ny - q, nz - r);
}

/**
 * Returns 1 if `a` is drawn first, -1 if `b` is, and 0 if either will do.
 * @param {Measured} a
 * @param {Measured} b
 */
function precedence(a, b) {
  const slack = COPLANAR * Math.min(a.size, b.size);
  const heightB = heightAbove(a, b), reachB = reachAbove(a, b) - slack;
  const heightA = heightAbove(b, a), reachA = reachAbove(b, a) - slack;
  if (Math.abs(heightB) <= -reachB || Math.abs(heightA) <= -reachA) return a.place < b.place ? 1 : -1;
  const under = heightB >= reachB || -heightA >= reachA;
  const over = heightA >= reachA || -heightB >= reachB;
  if (under || over) return Number(under) - Number(over);
  // The quads cross, and the smaller goes where most of it is: a figure's feet may dip into the floor.
  const isLarger = a.size > b.size || (a.size === b.size && a.place < b.place);
  return (isLarger ? heightB >= 0 : heightA < 0) ? 1 : -1;
}

/**
 * Sorts parallel quads, such as cards and billboards, by distance, which needs no comparison of every pair.
 * @param {Measured[]} quads
 */
function byLayer(quads) {
  quads.sort((a, b) => b.clearance - a.clearance);
  let layer = 0;
  const keys = Float64Array.from(quads, (quad, at) => {
    if (at && quads[at - 1].clearance - quad.clearance > COPLANAR * Math.min(quad.size, quads[at - 1].size)) layer += 1;
    return layer * quads.length + quad.place;
  });
  return Array.from(keys.sort(), (key) => key % quads.length);
}

/**
 * Returns the quads' indices from back to front, by which side of the other's plane each is on. Coplanar ones keep file order.
 * @param {number[][][]} corners Each quad's four corners as the camera sees them, looking along -Z.
 */
export function drawOrder(corners) {
  const quads = corners.map(measureQuad);
  const [first] = quads;
  if (quads.every(({ nx, ny, nz }) => Math.abs(nx * first.nx + ny * first.ny + nz * first.nz) > 1 - 1e-14)) return byLayer(quads);
  // A sweep across the screen meets only the pairs that may overlap.
  quads.sort((a, b) => a.left - b.left);
  const [lefts, bottoms, tops] = /** @type {const} */ (["left", "bottom", "top"]).map((key) => new Float64Array(quads.map((quad) => quad[key])));
  quads.forEach((a, at) => {
    const { right, bottom, top } = a;
    for (let other = at + 1; other < lefts.length && lefts[other] < right; other += 1) {
      if (bottoms[other] >= top || bottom >= tops[other]) continue;
      const b = quads[other];
      // A pair that only seems to overlap could close a ring that is not there.
      const order = isBeside(a, b) || isBeside(b, a) ? 0 : precedence(a, b);
      if (order) (order > 0 ? b : a).under.push(order > 0 ? a : b);
    }
  });
  // A depth-first search puts each quad after all that are under it. A ring has no right order, and is broken.
  const order = [];
  for (const start of quads.sort((a, b) => a.z - b.z)) {
    const path = start.next < 0 ? [Object.assign(start, { next: 0 })] : [];
    while (path.length) {
      const quad = path[path.length - 1];
      const below = quad.under[quad.next++];
      if (!below) order.push(/** @type {Measured} */ (path.pop()).place);
      else if (below.next < 0) path.push(Object.assign(below, { next: 0 }));
    }
  }
  return order;
}
