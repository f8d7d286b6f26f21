// The bar above the stage: which frame this is, how it stands, and whether everything is saved.

/** @import {Heartbeat} from "../state/heartbeat.js" */
/** @import {Outbox} from "../sync/outbox.js" */
/** @import {Controls} from "./controls.js" */
import { UNREACHABLE, statusOf } from "../sync/api.js";
import { STATE_NAMES, count, frameName } from "../words.js";
import { h } from "./dom.js";
import { learningLine } from "./learning-line.js";

/** @param {Controls} ui @param {Heartbeat} heartbeat */
export function titleBar(ui, heartbeat) {
  const { editor } = ui;
  const title = ui.text(h("h1"), () => (editor.current ? frameName(editor.current.frame) : ""));
  const state = ui.text(h("span"), () => {
    const { current, link } = editor;
    if (!current) return "";
    const { state, accepted_by, second_opinion } = current.frame;
    if (current.isAmended) return "Edited: counts once accepted";
    if (current.isFinished && second_opinion) return "Second opinion";
    const author = current.isFinished ? accepted_by : current.frame.author;
    return STATE_NAMES[state] + (author && author !== link.annotator ? ` by ${author}` : "");
  });
  ui.watch(
    () => [editor.current?.isAmended ? "draft" : editor.current?.frame.state],
    (name) => (state.className = `state ${name}`),
  );
  const history = ["undo", "redo"].map((name) => ui.button(name, "icon"));
  return h(
    "header",
    "title-bar",
    title,
    state,
    learningLine(ui),
    saving(ui, heartbeat),
    ui.button("filmstrip", "row"),
    ...history,
  );
}

/** Whether everything is saved. @param {Controls} ui @param {Heartbeat} heartbeat */
export function saving(ui, heartbeat) {
  const { editor } = ui;
  const element = h("span", { className: "saving", role: "status" });
  ui.watch(
    () => savingStatus(editor.link.outbox, heartbeat.failure),
    (status, text) => {
      editor.root.dataset.saving = status;
      element.textContent = text;
    },
  );
  return element;
}

/** @param {Outbox} outbox @param {unknown} failure @returns {[string, string]} */
function savingStatus(outbox, failure) {
  const unsent = outbox.unsent.length;
  const refused = outbox.entries.filter((entry) => entry.refusal !== undefined).length;
  if (unsent && outbox.failure) {
    const where = outbox.needsTab ? "not saved: keep this tab open" : "kept in this browser";
    return [
      "waiting",
      `${statusOf(outbox.failure) === UNREACHABLE ? "Offline · " : ""}${count(unsent, "change")} ${where}`,
    ];
  }
  if (unsent) return ["sending", "Saving…"];
  if (refused) return ["refused", `${count(refused, "change")} not saved`];
  return ["saved", statusOf(failure) === UNREACHABLE ? "Offline · all saved" : "Saved"];
}
