import { h } from "./dom.js";

const IS_MAC = navigator.platform.startsWith("Mac");
/** @type {Record<string, string>} */
const SIGNS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  Delete: "Del",
  Escape: "Esc",
  Ctrl: IS_MAC ? "⌘" : "Ctrl",
  Shift: "⇧",
};

/** A key as it is printed on the keyboard. @param {string} key */
export function keyLabel(key) {
  return key.replace(/\w+/g, (word) => SIGNS[word] ?? word).replace(/\+(?=.)/g, " ");
}

/** @param {string} key */
export function keycap(key) {
  return h("kbd", { ariaHidden: "true" }, keyLabel(key));
}
