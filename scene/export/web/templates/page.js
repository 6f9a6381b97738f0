// Shows all that the visitor sees round the scene. The scene's words only ever become text nodes.
import defaultWords from "../../templates/words.json";
import style from "./page.css";

/** @import { Branding } from "./site.js" */

/** A failure that the visitor is told of. */
export class PageError extends Error {
  problem;

  /**
   * @param {string} problem The key of the words that the visitor sees.
   * @param {string} detail The message for the console.
   */
  constructor(problem, detail) {
    super(detail);
    this.problem = problem;
  }
}

const SPEAKER = "M3 9v6h4l5 4V5L7 9z";
const ICONS = {
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  lens: "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M12 7l5 2.5v5L12 17l-5-2.5v-5zM7 9.5l5 2.5 5-2.5M12 12v5",
  move: "M12 22s7-7 7-12A7 7 0 0 0 5 10c0 5 7 12 7 12zM12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  photo: "M3 7h4l2-3h6l2 3h4v13H3zM12 9a4 4 0 1 0 0 8 4 4 0 0 0 0-8",
  mute: `${SPEAKER}M16 9a4 4 0 0 1 0 6M19 6a8 8 0 0 1 0 12`,
  unmute: `${SPEAKER}M16 9l6 6M22 9l-6 6`,
  flip: "M4 11a8 8 0 0 1 15-3M20 3v5h-5M20 13a8 8 0 0 1-15 3M4 21v-5h5M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  record: "M2 6h14v12H2zM16 10l6-3v10l-6-3",
  stop: "M6 6h12v12H6z",
};
export const CAMERA_PROBLEMS = ["denied", "missing", "insecure", "untracked"];
const PROBLEMS = [...CAMERA_PROBLEMS, "failed", "unsupported", "stopped"];
const NOTICE_SECONDS = 6;
// In a room that is lower than these pixels, the hints get smaller, and then go side by side.
const [TIGHT_ROOM, LOW_ROOM] = [320, 140];

const PAGE_MARKUP = `
  <div id="safe"></div>
  <div id="tools" hidden>
    <div id="room">
      <div id="hint" class="screen" hidden><div id="pictures"></div><p id="scan" class="pill"></p><p id="place" class="pill"></p></div>
      <div class="line"><p id="notice" class="pill" role="status" hidden></p></div>
      <p id="timer" class="pill" role="timer"></p><p id="waiting" class="pill"></p><button id="start"></button>
    </div>
    <div class="icons">${Object.entries(ICONS).map(([id, path]) =>
      `<button id="${id}" class="icon"><svg viewBox="0 0 24 24"><path d="${path}"/></svg></button>`).join("")}</div>
  </div>
  <div id="cover" class="screen">
    <img id="logo" alt="" hidden><h1 id="title"></h1><div id="bar" role="progressbar"></div>
    <p id="message" role="status"></p><button id="go" hidden></button><button id="without" hidden></button>
  </div>
  <div id="shot" class="screen" hidden>
    <img id="taken" alt=""><video id="replay" controls playsinline preload="auto"></video><p id="hold"></p><p id="elsewhere"></p>
    <div class="line"><button id="share"></button><button id="save"></button><button id="close"></button></div>
  </div>`;

/** The screens and buttons over the scene. */
export class Page {
  root = Object.assign(document.createElement("div"), { id: "page", innerHTML: PAGE_MARKUP });
  /** The elements, by their ids. */
  parts = Object.fromEntries([.../** @type {NodeListOf<HTMLElement>} */ (this.root.querySelectorAll("[id]"))].map((part) => [part.id, part]));
  /** @type {Record<string, string>} The words in the visitor's language. */
  words = {};
  /** The tab's title as the export wrote it. Any other is the user's own, and stays. */
  exportedTitle = document.querySelector("meta[name=application-name]")?.getAttribute("content");
  /** The last arguments of `show`, which is called on every frame. */
  shown = "";
  noticeTimer = 0;
  /** @type {number[] | undefined} The last argument of `keepHintsIn`. */
  room;

  /** @param {Record<string, () => unknown>} actions What each button does, by its id. */
  constructor(actions) {
    document.head.prepend(Object.assign(document.createElement("style"), { textContent: style }));
    document.body.append(this.root);
    // Behind a transparent scene is the page that frames this one, or else black, as in a rendered video.
    document.documentElement.classList.toggle("unframed", window === window.top);
    for (const [id, action] of Object.entries(actions)) {
      this.parts[id].onclick = action;
      this.parts[id].addEventListener("beforexrselect", (event) => event.preventDefault());
    }
    this.brand({ color: "#161822", ink: "#ffffff", logo: null, hints: [], words: defaultWords }, async (path) => path);
  }

  /**
   * Applies the scene's colours, logo, hints and words.
   * @param {Branding} branding
   * @param {(path: string) => Promise<string>} fetched Gives a file's address once it has arrived.
   */
  brand({ color, ink, logo, hints, words }, fetched) {
    const spoken = navigator.languages.map((tag) => tag.slice(0, 2).toLowerCase());
    this.root.lang = spoken.find((language) => language in words) || "en";
    this.words = words[this.root.lang];
    this.root.style.cssText = `--colour: ${color}; --ink: ${ink}; --count: ${hints.length}; --across: ${Math.ceil(Math.sqrt(hints.length))}`;
    const { parts } = this;
    const isOurs = [this.exportedTitle, words.en.title].includes(document.title);
    if (isOurs && this.words.title) document.title = this.exportedTitle = this.words.title;
    // The page works without these pictures, so one that fails is only left out.
    const shown = (/** @type {HTMLElement} */ image, /** @type {string} */ path) => {
      fetched(path).then((src) => Object.assign(image, { src, hidden: false }), ({ message }) => console.error(message));
      return image;
    };
    if (logo) shown(parts.logo, logo);
    else parts.logo.hidden = true;
    parts.pictures.replaceChildren(...hints.map((hint) => shown(Object.assign(new Image(), { alt: "", hidden: true }), hint)));
    for (const id of ["title", "scan", "place", "without", "hold", "elsewhere", "share", "save", "close"]) parts[id].textContent = this.words[id] || "";
    for (const id of Object.keys(ICONS)) parts[id].setAttribute("aria-label", this.words[id]);
    this.shown = "";
  }

  /**
   * Shows the screen for a state.
   * @param {string} state loading, allow, start, scanning, placing, playing, or one of PROBLEMS
   * @param {object} details
   * @param {number} details.done The share that has arrived, of what the visitor waits for.
   * @param {boolean} details.isBare Whether hints and buttons are left out.
   * @param {boolean} details.isScanning Whether the visitor is asked to scan, which may be beside a floor to place.
   * @param {boolean} details.isBuffering Whether the clocks wait for a stream.
   * @param {boolean} details.isStalled Whether a download is being tried again.
   * @param {string} details.prompt The key of the words that ask for a tap, or "".
   * @param {(string | false)[]} details.tools The ids of the icons to show.
   */
  show(state, { done, isBare, isScanning, isBuffering, isStalled, prompt, tools }) {
    const percent = Math.floor(100 * done);
    const shown = JSON.stringify([state, percent, isScanning, isBuffering, isStalled, prompt, tools]);
    if (shown === this.shown) return;
    this.shown = shown;
    const { parts, words } = this;
    const isLive = ["scanning", "placing", "playing"].includes(state);
    const isWaiting = done < 1 || isBuffering;
    const isProblem = PROBLEMS.includes(state);
    document.body.dataset.state = this.root.dataset.state = state;
    const visible = {
      cover: !isLive, bar: state === "loading", go: isProblem || state === "start", without: CAMERA_PROBLEMS.includes(state),
      hint: isLive && !isBare && state !== "playing", tools: isLive && !isBare, waiting: isWaiting, start: prompt && !isWaiting,
      pictures: isScanning, scan: isScanning, place: state === "placing",
      ...Object.fromEntries([...Object.keys(ICONS), "timer"].map((id) => [id, tools.includes(id)])),
    };
    for (const [id, isVisible] of Object.entries(visible)) parts[id].hidden = !isVisible;
    parts.bar.style.setProperty("--done", `${percent}%`);
    parts.bar.setAttribute("aria-valuenow", String(percent));
    parts.message.textContent = state === "start" ? "" : words[state === "loading" && isStalled ? "slow" : state] || "";
    parts.go.textContent = isProblem ? words.retry : words.start;
    parts.waiting.textContent = `${isStalled ? words.slow : words.loading}${done < 1 ? ` ${percent}%` : ""}`;
    parts.start.textContent = words[prompt] || "";
  }

  /**
   * Returns the page's size, and what a notch and the buttons' strip take of it.
   * @param {boolean} isBare Whether there are no buttons.
   */
  measure(isBare) {
    this.parts.safe.classList.toggle("beside-buttons", !isBare);
    const [whole, safe] = [this.root, this.parts.safe].map((each) => each.getBoundingClientRect());
    return { size: [whole.width || 1, whole.height || 1], insets: [safe.left - whole.left, safe.top - whole.top, whole.right - safe.right, whole.bottom - safe.bottom] };
  }

  /**
   * Keeps hints and messages in the room that pinned objects leave, and the buttons in their strip.
   * @param {number[]} [room] Its left, top, right and bottom. A scene with nothing pinned has none.
   */
  keepHintsIn(room) {
    if (room === this.room) return;
    this.room = room;
    this.root.classList.toggle("pinned", Boolean(room));
    const [left, top, right, bottom] = room || [];
    this.parts.room.style.cssText = room ? `left: ${left}px; top: ${top}px; --width: ${right - left}px; --height: ${bottom - top}px` : "";
    this.parts.room.classList.toggle("tight", bottom - top < TIGHT_ROOM);
    this.parts.room.classList.toggle("low", bottom - top < LOW_ROOM);
  }

  /**
   * Shows a line above the buttons for a few seconds.
   * @param {string[]} keys Of its phrases. With none, the line goes.
   */
  notify(keys) {
    const { notice } = this.parts;
    notice.replaceChildren(...keys.map((key) => Object.assign(document.createElement("span"), { textContent: this.words[key] })));
    notice.hidden = !keys.length;
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => { notice.hidden = true; }, 1000 * NOTICE_SECONDS);
  }
}
