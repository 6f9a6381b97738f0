// Lays out a text that shows counters. Python has shaped its letters, so this only wraps and fits them.
// The twins are wrapping.py, layout.py and label.py in media/text/. Lengths are in ems, and the quad's in metres.

/**
 * A cluster of a paragraph. Its lengths are in a font's units.
 * @typedef {object} Cell
 * @property {number} width
 * @property {number[][]} [glyphs] Each one's number in the scene's `glyphs`, and its origin from the cell's.
 * @property {number} [level] An odd one runs from right to left.
 * @property {boolean} [isSpace]
 * @property {boolean} [opens] Whether a word starts with it.
 * @property {boolean} [mayCut] Whether a word that is too long may be broken before it.
 * @property {Cell} [hyphen] What ends the line before, if it starts a line.
 * @property {string} [counter] The cell is this counter's minus, and its digits follow.
 */
/**
 * The quad along one axis: its length if that is given, and the padding at each end in metres and in ems.
 * @typedef {[number | null, number, number]} Axis
 */
/**
 * The data that export/scores.py writes for one text.
 * @typedef {object} ScoreData
 * @property {string[]} counters
 * @property {Cell[][]} paragraphs
 * @property {Cell[]} digits
 * @property {Axis[]} axes
 * @property {number} alignment 0 is left, and 1 is right.
 * @property {number} lineHeight
 * @property {number | null} fontSize
 * @property {number | null} radius
 * @property {(number[] | null)[]} colours Of the fill, the outline and the letters, in bytes.
 * @property {number[]} size The quad's, at the counters' first values.
 * @property {number[]} pixels What its picture needs at that size.
 */
/**
 * @typedef {object} Label
 * @property {number[]} size
 * @property {number} em
 * @property {number} radius
 * @property {number[][]} glyphs Each one's number, and its origin in metres from the quad's top left.
 */

export const UNITS = 4096;
const SLACK = 1e-6;
const LONGEST_LINE = 40;
const LONGEST_WORD = 24;
const BUTTON_RADIUS = 0.45;
const WRAPPING_GAIN = 1.15;
const BASELINE_BELOW_MIDDLE = 0.355;

/** @type {<T>(lists: T[][]) => T[]} WeChat's oldest engines lack `flat`. */
export const joined = (lists) => Array.prototype.concat(...lists);
/** @type {(values: number[]) => number} */
const most = (values) => values.reduce((a, b) => Math.max(a, b), 0);
/** @type {(edges: number[]) => number[][]} */
const spansOf = (edges) => edges.slice(1).map((end, at) => [edges[at], end]);

/**
 * Bisects for the least value that is enough, to a part in 500.
 * @param {(value: number) => boolean} isEnough
 * @param {number} low
 * @param {number} high
 */
function bisectLeast(isEnough, low, high) {
  for (let below = Math.max(low, 1e-3); high > 1.002 * below;) {
    const middle = Math.sqrt(below * high);
    if (isEnough(middle)) high = middle;
    else below = middle;
  }
  return high;
}

/** Wraps one paragraph at any width. */
class Wrapper {
  /** @param {Cell[]} cells */
  constructor(cells) {
    this.cells = cells;
    this.edges = [0];
    cells.forEach(({ width }, at) => this.edges.push(this.edges[at] + width / UNITS));
    const ends = cells.map((_, at) => at + 1).filter((end) => end === cells.length || cells[end].opens);
    this.words = spansOf([0, ...ends]);
    this.length = this.measure([0, cells.length]);
    this.longestWord = most(this.words.map((word) => this.measure(word)));
    this.longestWholeWord = most(spansOf([0, ...ends.filter((end) => !this.hyphenAt(end))]).map((word) => this.measure(word)));
  }

  /** @param {number} end */
  hyphenAt(end) {
    return (this.cells[end] || {}).hyphen;
  }

  /**
   * Returns the end of a span, moved back over any trailing spaces.
   * @param {number[]} span
   */
  trimmed([start, end]) {
    while (end > start && this.cells[end - 1].isSpace) end -= 1;
    return end;
  }

  /** @param {number[]} span */
  measure(span) {
    const hyphen = this.hyphenAt(span[1]);
    return this.edges[this.trimmed(span)] - this.edges[span[0]] + (hyphen ? hyphen.width / UNITS : 0);
  }

  /**
   * Returns the lines, each as full as it can be. A word longer than a line is broken.
   * @param {number} width
   */
  lines(width) {
    const starts = [0];
    const last = () => starts[starts.length - 1];
    const overflows = (/** @type {number} */ end) => this.measure([last(), end]) > width + SLACK;
    for (const [start, end] of this.length > width + SLACK ? this.words : []) {
      if (overflows(end) && this.trimmed([last(), start]) > last()) starts.push(start);
      if (!overflows(end)) continue;
      const stop = this.trimmed([start, end]);
      const all = this.cells.slice(start + 1, stop).map((_, at) => start + 1 + at);
      const cuts = all.filter((at) => this.cells[at].mayCut);
      for (const [cut, following] of spansOf([...(stop - start > 8 * (cuts.length + 1) ? all : cuts), stop])) {
        if (overflows(following)) starts.push(cut);
      }
    }
    return spansOf([...starts, this.cells.length]).map((span) => [span[0], this.trimmed(span)]);
  }

  /**
   * Returns the narrowest width that gives no more lines or hyphens, so that centred lines are about one length.
   * @param {number} width
   */
  balanced(width) {
    const cost = (/** @type {number} */ tried) => this.lines(tried).reduce((sum, [, end]) => sum + (this.hyphenAt(end) ? 1e5 + 1 : 1e5), 0);
    const allowed = cost(width);
    if (allowed < 2e5 || this.longestWholeWord > width) return width;
    return bisectLeast((tried) => cost(tried) <= allowed, this.longestWholeWord, width);
  }

  /**
   * Returns the cells of a line from left to right, with the hyphen that may end it.
   * @param {number[]} span
   */
  line([start, end]) {
    const [cells, hyphen] = [this.cells.slice(start, end), this.hyphenAt(end)];
    if (hyphen) cells.push(hyphen);
    for (let level = most(cells.map((cell) => cell.level || 0)); level > 0; level -= 1) {
      for (let from = 0, to = 0; to <= cells.length; to += 1) {
        if (to < cells.length && (cells[to].level || 0) >= level) continue;
        cells.splice(from, to - from, ...cells.slice(from, to).reverse());
        from = to + 1;
      }
    }
    return cells;
  }
}

/**
 * Returns a counter's cells. The first takes the place of its minus in the paragraph.
 * @param {Cell} minus
 * @param {number} value
 * @param {Cell[]} digits
 */
function figures(minus, value, digits) {
  return [...String(value)].map((character, at) => {
    const { width, glyphs } = character === "-" ? minus : digits[Number(character)];
    return Object.assign({}, at ? { level: minus.level, mayCut: true } : minus, { width, glyphs });
  });
}

/** @type {(axis: Axis, content: number) => number} The largest font size at which so many ems fit. */
const emFor = ([length, metres, ems], content) => (length ? (length - 2 * metres) / (content + 2 * ems) : Infinity);

/**
 * Returns the line length that makes the letters largest within the quad.
 * @param {ScoreData} data
 * @param {Wrapper[]} wrappers
 */
function lineLength({ axes: [across, down], fontSize, lineHeight }, wrappers) {
  const [length, metres, ems] = across;
  if (!length || !(down[0] || fontSize)) return LONGEST_LINE;
  const room = (/** @type {number} */ em) => (length - 2 * metres) / em - 2 * ems;
  const height = (/** @type {number} */ width) => lineHeight * wrappers.reduce((sum, each) => sum + each.lines(width).length, 0);
  const em = (/** @type {number} */ width) => Math.min(emFor(across, width), emFor(down, height(width)));
  const whole = most(wrappers.map((each) => each.length));
  const largest = Math.min(emFor(down, height(whole)), fontSize || Infinity);
  if (largest <= emFor(across, whole) * (fontSize ? 1 : WRAPPING_GAIN)) return whole;
  if (fontSize && !down[0]) return Math.max(room(fontSize), 1);
  const shortest = Math.max(Math.min(most(wrappers.map((each) => each.longestWord)), LONGEST_WORD), room(largest));
  const found = bisectLeast((width) => em(width) >= emFor(across, width), shortest, whole);
  const shorter = Math.max(found / 1.003, shortest);
  const best = em(shorter) > em(found) ? shorter : found;
  return fontSize || em(best) > WRAPPING_GAIN * em(whole) ? best : whole;
}

/**
 * Lays out a text for the counters' values.
 * @param {ScoreData} data
 * @param {{ box: number[] }[]} table The scene's glyphs.
 * @param {Map<string, number>} counters
 * @returns {Label}
 */
export function layOutText(data, table, counters) {
  const { axes, alignment, lineHeight } = data;
  const wrappers = data.paragraphs.map((cells) => new Wrapper(
    joined(cells.map((cell) => (cell.counter ? figures(cell, counters.get(cell.counter) || 0, data.digits) : [cell])))));
  const width = lineLength(data, wrappers);
  const lines = joined(wrappers.map((each) => each.lines(alignment === 0.5 ? each.balanced(width) : width).map((span) => each.line(span))));
  const lengths = lines.map((cells) => cells.reduce((sum, cell) => sum + cell.width / UNITS, 0));
  // The block holds all the ink, so no accent or swash is cut off.
  const [low, high] = [[-alignment * most(lengths), 0], [(1 - alignment) * most(lengths), lines.length * lineHeight]];
  /** @type {number[][]} */
  const placed = [];
  lines.forEach((cells, row) => {
    let pen = -alignment * lengths[row];
    for (const cell of cells) {
      for (const [number, x, y] of cell.glyphs || []) {
        const origin = [pen + x / UNITS, (row + 0.5) * lineHeight + BASELINE_BELOW_MIDDLE + y / UNITS];
        origin.forEach((at, axis) => {
          low[axis] = Math.min(low[axis], at + table[number].box[axis] / UNITS);
          high[axis] = Math.max(high[axis], at + table[number].box[axis + 2] / UNITS);
        });
        placed.push([number, ...origin]);
      }
      pen += cell.width / UNITS;
    }
  });
  const block = [high[0] - low[0], high[1] - low[1]];
  const em = Math.min(emFor(axes[0], block[0]), emFor(axes[1], block[1]), data.fontSize || Infinity);
  const size = axes.map(([length, metres, ems], axis) => length || (block[axis] + 2 * ems) * em + 2 * metres);
  const padding = axes[0][1] + axes[0][2] * em;
  const [left, top] = [padding + alignment * (size[0] - 2 * padding - block[0] * em), (size[1] - block[1] * em) / 2];
  const glyphs = placed.map(([number, x, y]) => [number, left + (x - low[0]) * em, top + (y - low[1]) * em]);
  return { size, em, radius: data.radius === null ? BUTTON_RADIUS * em : data.radius, glyphs };
}
