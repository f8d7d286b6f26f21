// The editor's entry point, called by web/pages/annotate.py.

/** @import {Session} from "./types.js" */
import { listenToKeys } from "./commands/keyboard.js";
import { skeleton } from "./pose/skeleton.js";
import { limits } from "./pose/validity.js";
import { Editor } from "./state/editor.js";
import { recall } from "./state/preferences.js";
import { Heartbeat } from "./state/heartbeat.js";
import { fitIntoPage } from "./streamlit.js";
import { get } from "./sync/api.js";
import { card } from "./ui/cards.js";
import { fill, h } from "./ui/dom.js";
import { buildScreen } from "./ui/screen.js";
import { reason } from "./words.js";

const STYLES = ["base", "panels", "stage", "dialogs", "tracks", "filmstrip"];
const RETRY_MS = 2000;

/** @type {WeakMap<ShadowRoot, AbortController>} */
const mounted = new WeakMap();

/**
 * Show the editor; return the function that cleans up. Streamlit calls both again on some reruns, which must leave an
 * editor that is on the page alone.
 * @param {ShadowRoot} parent
 */
export function mount(parent) {
  if (!mounted.has(parent)) {
    const life = new AbortController();
    mounted.set(parent, life);
    void start(parent, life.signal);
  }
  return () => {
    if (!parent.isConnected) mounted.get(parent)?.abort();
  };
}

/** @param {ShadowRoot} parent @param {AbortSignal} signal */
async function start(parent, signal) {
  const root = h("div", { className: "editor", tabIndex: -1 });
  parent.append(root);
  fitIntoPage(root, signal);
  const styled = Promise.all(STYLES.map((name) => addStyle(parent, name)));
  const session = await openSession(root, signal);
  await styled;
  if (!session || signal.aborted) return;

  Object.assign(skeleton, session.skeleton);
  Object.assign(limits, session.limits);
  const editor = new Editor(session, root, signal);
  editor.render = buildScreen(editor, new Heartbeat(editor));
  listenToKeys(editor, root);
  root.focus();
  const address = new URLSearchParams(location.search);
  const frame = /^\d+$/.test(address.get("frame") ?? "") ? Number(address.get("frame")) : null;
  const waiting = frame === null && session.queues.find(({ purpose, left }) => left > 0 && purpose !== "review");
  await editor.route.enter(address.get("queue") ?? (waiting || session.queues[0]).id, frame);
}

/**
 * Keeps trying until the server answers.
 * @param {HTMLElement} root @param {AbortSignal} signal @returns {Promise<Session | null>}
 */
async function openSession(root, signal) {
  const annotator = recall("annotator", "");
  while (!signal.aborted) {
    try {
      return await get("session", annotator ? { annotator } : {});
    } catch (error) {
      fill(root, h("div", "cover", card(reason(error), "The editor opens as soon as the server answers.")));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  return null;
}

/** @param {ShadowRoot} parent @param {string} name */
function addStyle(parent, name) {
  const href = new URL(`styles/${name}.css`, import.meta.url).href;
  return new Promise((settle) =>
    parent.append(h("link", { rel: "stylesheet", href, onload: settle, onerror: settle })),
  );
}
