// The quiet line in the title bar: what the labelling model has learnt, and the switch for its learning.

/** @import {Controls} from "./controls.js" */
import { get, post } from "../sync/api.js";
import { capital, count } from "../words.js";
import { h } from "./dom.js";

/**
 * @typedef {{model: string | null, labels: number, drags_before: number | null, drags_now: number | null}} Learnt
 * @typedef {Learnt & {automatic: boolean, running: boolean, summary: string}} Status
 */

const ASK_EVERY_MS = 5000;

/** @param {Controls} ui */
export function learningLine(ui) {
  const { editor } = ui;
  /** @type {Status | null} */
  let status = null;
  async function refresh() {
    const { project, annotator } = editor.link;
    // The heartbeat reports a server that is away.
    status = await get("learning", { project, annotator }).catch(() => status);
    editor.update();
  }
  const timer = setInterval(refresh, ASK_EVERY_MS);
  editor.signal.addEventListener("abort", () => clearInterval(timer));
  void refresh();

  const text = ui.text(h("span", "label"), () => {
    if (!status) return "";
    const { model, labels, drags_before: before, drags_now: now, running, automatic } = status;
    const parts = [
      model && `Learnt from ${labels ? count(labels, "label") : "the footage"}`,
      now !== null && `drags a person ${before === null ? "" : `${before.toFixed(1)} → `}${now.toFixed(1)}`,
      running ? "learning…" : !automatic && "learning is off",
    ];
    return capital(parts.filter(Boolean).join(" · ")) || "The model learns from your corrections";
  });
  const onclick = ui.action(async () => {
    const { project, annotator } = editor.link;
    await post("learning/switch", { project, annotator, on: !status?.automatic });
    await refresh();
  });
  const toggle = ui.text(h("button", { onclick }), () =>
    status && editor.session.owner ? (status.automatic ? "Turn off" : "Turn on") : "",
  );
  text.onpointerenter = () => (text.title = status?.summary ?? "");
  return h("div", "learning", text, toggle);
}
