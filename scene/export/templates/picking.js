// What a tap lands on, looking through clear pixels.

const TAP_CELLS = 48;

// `masks` are frames at even steps of the clip, each a hexadecimal string with one bit for a cell.
function isSolidAt({ masks, step }, time, u, v) {
  if (!masks) return true;
  let frame = step ? Math.min(Math.floor(time / step + 1e-6), masks.length - 1) : 0;
  while (masks[frame] === null) frame -= 1; // the same as the one before
  const [column, row] = [u, v].map((share) => Math.min(Math.floor(share * TAP_CELLS), TAP_CELLS - 1));
  const cell = row * TAP_CELLS + column;
  return Boolean(parseInt(masks[frame][cell >> 2], 16) & (8 >> (cell & 3)));
}

// How far along the ray it meets the shape, or NaN. The ray is in the shape's own unit box.
function distanceTo(shape, time, start, step) {
  if (shape.size[2]) {
    const sides = start.map((from, axis) => [-0.5, 0.5].map((side) => (side - from) / (step[axis] || 1e-30)));
    const entry = Math.max(...sides.map((pair) => Math.min(...pair)));
    return entry <= Math.min(...sides.map((pair) => Math.max(...pair))) ? entry * (1 + 1e-4) : NaN;
  }
  const distance = -start[2] / step[2];
  const [x, y] = [0, 1].map((axis) => start[axis] + distance * step[axis]);
  return Math.max(Math.abs(x), Math.abs(y)) <= 0.5 && isSolidAt(shape, time, x + 0.5, 0.5 - y) ? distance : NaN;
}

// `rayIn(index)` gives two points of the ray, the nearer first, in that object's own space.
function pick(director, rayIn) {
  let best = { index: undefined, distance: Infinity };
  director.scene.objects.forEach(({ shape }, index) => {
    if (!shape || director.opacity(index) < 0.02) return;
    const [start, end] = rayIn(index).map((point) =>
      point.map((part, axis) => (part - shape.centre[axis]) / (shape.size[axis] || 1)));
    const distance = distanceTo(shape, director.clip(index).time, start, end.map((part, axis) => part - start[axis]));
    // Among coplanar quads the last in the file wins, as it does on screen.
    if (distance > 0 && distance < best.distance * (1 + 2e-5)) best = { index, distance };
  });
  return best.index;
}
