/** @import {Commands} from "../commands/index.js" */
/** @import {Editor} from "../state/editor.js" */
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { keycap } from "./keycap.js";

/** Keys that come as a set get one line, in place of one each. @type {Record<string, [string, string]>} */
const SETS = {
  nudge: ["W A S D", "Nudge by 1 px; with Shift, by 5"],
  activity: ["1 – 9", "Tag or untag an activity"],
};

const MOUSE = [
  ["Drag", "A joint or a box's edge; elsewhere, pan"],
  ["Shift+drag", "Move the whole person"],
  ["Click", "Again, for the joint underneath"],
  ["Double-click", "A missed person, for the model's pose"],
  ["Right-click", "Occluded, or visible again"],
  ["Wheel", "Zoom to the pointer"],
];

const RULES = [
  "Left and right are the person's own. Left is blue and round, right pink and square.",
  "Occluded: hidden, but you can tell where it is. Absent: outside the frame, or anyone's guess.",
  "The box holds all that you can see of the person. Reflections aren't people.",
];

/** @param {Editor} editor @param {Record<string, Commands>} groups */
export function showHelp(editor, groups, mouse = MOUSE) {
  const lists = Object.entries(groups).map(([title, commands]) => {
    const lines = Object.entries(commands).flatMap(([name, { keys, hint, label }]) => {
      const set = Object.keys(SETS).find((prefix) => name.startsWith(prefix));
      return set ? [SETS[set]] : keys ? [[keys[0], hint ?? label]] : [];
    });
    return list(title, [...new Set(lines)]);
  });
  const rules = h("section", {}, h("h2", {}, "Rules"), ...RULES.map((rule) => h("p", {}, rule)));
  openDialog(
    editor,
    "help",
    "Keys and rules",
    h("div", "columns", ...lists.toSpliced(1, 0, list("Mouse", mouse)), rules),
  );
}

/** @param {string} title @param {string[][]} lines */
function list(title, lines) {
  const terms = lines.flatMap(([key, meaning]) => {
    const cap = Object.assign(keycap(key), { ariaHidden: null });
    return [h("dt", {}, cap), h("dd", {}, meaning)];
  });
  return h("section", {}, h("h2", {}, title), h("dl", {}, ...terms));
}
