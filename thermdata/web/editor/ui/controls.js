/** @import {Editor} from "../state/editor.js" */
/** @import {Child} from "./dom.js" */
import { COMMANDS, isEnabled, run } from "../commands/index.js";
import { Bindings, h } from "./dom.js";
import { icon } from "./icons.js";
import { keyLabel, keycap } from "./keycap.js";

/** Bindings that also make the buttons for commands. */
export class Controls extends Bindings {
  /** @param {Editor} editor */
  constructor(editor) {
    super();
    this.editor = editor;
  }

  /**
   * @param {string} name @param {"row" | "key" | "icon"} look A row has an icon, a label and the key.
   * @param {Child} [label]
   */
  button(name, look = "key", label = h("span", "label", COMMANDS[name].label)) {
    const [{ editor }, command] = [this, COMMANDS[name]];
    const [key, text] = [command.keys?.[0], command.hint ?? command.label];
    const button = h(
      "button",
      { className: `as-${look}`, title: key ? `${text} (${keyLabel(key)})` : text },
      look !== "key" && icon(command.icon ?? name),
      look !== "icon" && label,
      look !== "icon" && key && keycap(key),
    );
    button.dataset.command = name;
    if (look === "icon") button.ariaLabel = text;
    const { release } = command;
    if (release) {
      button.onpointerdown = ({ pointerId, shiftKey }) => {
        button.setPointerCapture(pointerId);
        void run(editor, command, shiftKey);
      };
      button.onlostpointercapture = () => release(editor);
    } else button.onclick = ({ detail }) => (command.advances && detail > 1) || run(editor, command);
    this.watch(
      () => [isEnabled(editor, command), command.active?.(editor)],
      (enabled, active) => Object.assign(button, { disabled: !enabled, ariaPressed: active?.toString() ?? null }),
    );
    return button;
  }

  /** A handler for a control that isn't a command's. @param {() => unknown} act */
  action(act) {
    return () => run(this.editor, { label: "", needs: "frame", run: act });
  }
}

/** @param {Child | Child[]} heading @param {...Child} children */
export function section(heading, ...children) {
  return h("section", {}, h("h2", {}, ...[heading].flat()), ...children);
}
