// Gives the page's visit its store, which is the browser's, and emits its events on the document.
import { Visit } from "../../templates/visit.js";

// Sites that share a host each have a memory of their own.
const KEY = `alphastage ${new URL(".", location.href).pathname}`;

/**
 * Returns a visit. One without the camera reads the memory and never changes it, since nothing is really found.
 * @param {boolean} isWithoutCamera
 */
export function makeVisit(isWithoutCamera) {
  const store = { read: () => localStorage.getItem(KEY), write: (/** @type {string} */ text) => localStorage.setItem(KEY, text) };
  /** @type {(name: string, detail: object) => boolean} */
  const emit = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail: { ...detail, isWithoutCamera }, bubbles: true }));
  return Object.assign(new Visit(store, emit), { isReadOnly: isWithoutCamera });
}

/** Empties the memory if the address has `?forget`, with which a designer tries a hunt again. */
export function forgetIfAsked() {
  const address = new URL(location.href);
  if (!address.searchParams.has("forget")) return;
  makeVisit(false).attempt(() => localStorage.removeItem(KEY));
  address.searchParams.delete("forget"); // A reload then keeps the new progress.
  history.replaceState(null, "", address);
}
