/** @import {Editor} from "../state/editor.js" */
/** @import {Command} from "./index.js" */
import { FILMSTRIP } from "../filmstrip/commands.js";
import { ON_FRAME, run } from "./index.js";

const [FRAME_KEYS, FILMSTRIP_KEYS] = [ON_FRAME, FILMSTRIP].map(
  (commands) =>
    new Map(Object.values(commands).flatMap((command) => (command.keys ?? []).map((key) => [key, command]))),
);

/**
 * Keys work wherever the focus is, unless a dialog is open or the focused control has a use for them.
 * @param {Editor} editor @param {HTMLElement} root
 */
export function listenToKeys(editor, root) {
  /** By the physical key, since Shift may be let go first. @type {Map<string, Command>} */
  const held = new Map();
  const options = { capture: true, signal: editor.signal };

  /** @param {string} code */
  function letGo(code) {
    held.get(code)?.release?.(editor);
    held.delete(code);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const name = keyName(event);
    const command = (editor.filmstrip ? FILMSTRIP_KEYS : FRAME_KEYS).get(name);
    const dialog = root.querySelector("dialog");
    if (!(command || FRAME_KEYS.has(name)) || (!dialog && focusWants(event, name))) return;
    // Streamlit has keys of its own: R would rerun the page.
    event.stopPropagation();
    if (dialog) return name === "?" && dialog.matches(".help") ? dialog.close() : undefined;
    event.preventDefault();
    root.focus();
    if (!command || (event.repeat && !command.repeats)) return;
    held.set(event.code, command);
    void run(editor, command, event.shiftKey);
  }

  addEventListener("keydown", press, options);
  addEventListener("keyup", (event) => letGo(event.code), options);
  addEventListener("blur", () => [...held.keys()].forEach(letGo), { signal: editor.signal });
}

/** Such as "Ctrl+Shift+Z". Cmd counts as Ctrl. @param {KeyboardEvent} event */
function keyName({ key, code, ctrlKey, metaKey, shiftKey, altKey }) {
  // Where the layout has no Latin letter or digit on a key, its place on the keyboard counts.
  const foreign = key.length === 1 && key > "~" && /^(Key|Digit)/.test(code);
  const name = key === " " ? "Space" : foreign ? code.slice(-1) : key.length === 1 ? key.toUpperCase() : key;
  // Layouts differ in which signs need Shift or AltGr.
  const isSign = /^[^A-Z]$/.test(name);
  const control = (ctrlKey && !altKey) || metaKey;
  return `${control ? "Ctrl+" : ""}${altKey && !isSign ? "Alt+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${name}`;
}

/**
 * A control that was reached with Shift+Tab keeps the keys that work it.
 * @param {KeyboardEvent} event @param {string} name
 */
function focusWants(event, name) {
  const [focused] = event.composedPath();
  if (!(focused instanceof HTMLElement) || !focused.matches(":is(a, button, input, select):focus-visible"))
    return false;
  if (name === "Escape") focused.blur();
  return focused.matches("select") || /^(Tab|Enter|Space|Arrow)/.test(name);
}
