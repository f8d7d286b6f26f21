// Dialogs that ask for a line of text.

/** @import {Editor} from "../state/editor.js" */
import { remember } from "../state/preferences.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

const LONGEST_WORD = 100;
const LONGEST_NOTE = 2000;

/** @param {Editor} editor @param {(note: string) => unknown} then */
export function askForNote(editor, then) {
  const author = editor.current?.frame.accepted_by;
  const label = author && author !== editor.link.annotator ? `What should ${author} fix?` : "What needs fixing?";
  ask(editor, { title: "Send back", label, verb: "Send back", maxLength: LONGEST_NOTE }, then);
}

/** @param {Editor} editor @param {(activity: string) => unknown} then */
export function askForActivity(editor, then) {
  const label = `What is going on in ${editor.anchor === null ? "this frame" : "these frames"}?`;
  // "Walking" and "walking" would be two slices of the data.
  const known = (/** @type {string} */ text) =>
    editor.session.activities.find((activity) => activity.toLowerCase() === text.toLowerCase());
  ask(editor, { title: "Activity", label, verb: "Tag" }, (text) => then(known(text) ?? text));
}

/** @param {Editor} editor */
export function askForName(editor) {
  const label = "Your labels are saved under this name.";
  ask(editor, { title: "Your name", label, verb: "Change", value: editor.link.annotator }, (annotator) => {
    remember("annotator", annotator);
    editor.link = { ...editor.link, annotator };
    return editor.route.enter(editor.route.feed.queue.id, editor.current?.frame.id);
  });
}

/**
 * @param {Editor} editor
 * @param {{title: string, label: string, verb: string, value?: string, maxLength?: number}} question
 * @param {(answer: string) => unknown} then
 */
export function ask(editor, { title, label, verb, value = "", maxLength = LONGEST_WORD }, then) {
  const input = h("input", { value, maxLength, required: true, pattern: ".*\\S.*", autofocus: true });
  const form = h("form", {}, h("label", {}, label, input), h("button", "primary", verb));
  const dialog = openDialog(editor, "question", title, form);
  input.select();
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    then(input.value.trim());
  };
}
