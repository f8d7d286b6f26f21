// On the app's other pages: sends the changes that wait in the browser, and says so. Called by web/outbox.py.

/** @import {Entry, Outbox} from "./sync/outbox.js" */
import { outboxOf } from "./sync/outbox.js";
import { fill, h } from "./ui/dom.js";
import { count, reason } from "./words.js";

/** A change that is saved sooner than this was merely on its way. */
const WAITED_MS = 3000;

/** @type {WeakMap<HTMLElement, {outbox: Outbox, life: AbortController}>} */
const mounted = new WeakMap();

/**
 * Streamlit calls this again on some reruns. Returns the function that cleans up.
 * @param {{parentElement: HTMLElement, data: {project: string, member: string | null},
 *   setTriggerValue: (name: string, value: unknown) => void}} component
 */
export function mount({ parentElement: parent, data, setTriggerValue }) {
  const outbox = outboxOf(data.project, data.member);
  if (mounted.get(parent)?.outbox !== outbox) {
    mounted.get(parent)?.life.abort();
    const life = new AbortController();
    mounted.set(parent, { outbox, life });
    follow(outbox, parent, () => setTriggerValue("saved", true), life.signal);
  }
  return () => {
    if (!parent.isConnected) mounted.get(parent)?.life.abort();
  };
}

/** @param {Outbox} outbox @param {HTMLElement} parent @param {() => void} rerun @param {AbortSignal} signal */
function follow(outbox, parent, rerun, signal) {
  let [late, isStale, shown] = [0, false, ""];

  function show() {
    if (isStale && !outbox.unsent.length) {
      isStale = false;
      rerun();
    }
    const lines = trouble(outbox);
    const saved = `Saved now: ${count(late, "change")} that waited in this browser. Earlier exports lack ${them(late)}.`;
    const text = lines.join("\n") || (late ? saved : "");
    if (text === shown) return;
    shown = text;
    const action = lines.length
      ? h("a", { href: "/annotate" }, "Open the editor")
      : h("button", { onclick: () => ((late = 0), show()) }, "OK");
    const className = `notice ${lines.length ? "caution" : "good"}`;
    fill(parent, text && h("div", { className, role: "status" }, h("span", {}, text), action));
  }

  /** @param {Event} event */
  function delivered(event) {
    const { order, outcome } = /** @type {CustomEvent<Entry>} */ (event).detail;
    if (outcome !== "conflict" && (outbox.failure || Date.now() - order > WAITED_MS))
      [late, isStale] = [late + 1, true];
  }

  outbox.addEventListener("delivery", delivered, { signal });
  outbox.addEventListener("change", show, { signal });
  show();
}

/** @param {Outbox} outbox */
function trouble({ unsent, entries, awaited, failure, needsTab }) {
  const waits = failure || unsent.some(({ order }) => Date.now() - order > WAITED_MS) ? unsent.length : 0;
  const refused = entries.filter(({ refusal }) => refusal !== undefined).length;
  const rivalled = entries.filter(({ rival }) => rival !== undefined).length;
  const why = `${failure ? reason(failure) : "Saving…"}${needsTab ? " Keep this tab open." : ""}`;
  return [
    waits && `Waiting in this browser: ${count(waits, "change")}. These pages and exports lack ${them(waits)}. ${why}`,
    refused && `The server refused ${count(refused, "change")}, so these pages and exports lack ${them(refused)}.`,
    rivalled && `Somebody saved ${count(rivalled, "frame")} before you. Their version counts until you choose.`,
    awaited.length &&
      `This browser keeps ${count(awaited.length, "change")} by ${[...new Set(awaited)].join(", ")}, ` +
        "to be saved when they sign in here again.",
  ].filter(Boolean);
}

/** @param {number} number */
function them(number) {
  return number === 1 ? "it" : "them";
}
