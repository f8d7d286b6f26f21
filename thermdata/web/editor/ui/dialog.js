/** @import {Editor} from "../state/editor.js" */
/** @import {Child} from "./dom.js" */
import { h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * Open a modal dialog, which is removed when it closes.
 * @param {Editor} editor @param {string} look @param {string} title @param {...Child} children
 */
export function openDialog(editor, look, title, ...children) {
  const close = h("button", { className: "as-icon", ariaLabel: "Close", onclick: () => dialog.close() }, icon("close"));
  const body = h("div", "dialog-body", h("header", {}, h("h1", {}, title), close), ...children);
  const dialog = h("dialog", { className: look, ariaLabel: title }, body);
  dialog.onmousedown = ({ target }) => target === dialog && look !== "question" && dialog.close();
  dialog.onclose = () => {
    dialog.remove();
    editor.preview = null;
    editor.root.focus();
    editor.update();
  };
  editor.root.querySelector("dialog")?.remove();
  editor.root.append(dialog);
  dialog.showModal();
  return dialog;
}
