// Everything that an annotator can ask for. Keys, buttons and the help all come from this table.

/** @import {Editor} from "../state/editor.js" */
import { FILMSTRIP, OPENING } from "../filmstrip/commands.js";
import { showHelp } from "../ui/help.js";
import { reason } from "../words.js";
import { TRACKS } from "../tracks/commands.js";
import { FRAME } from "./frame.js";
import { JOINTS } from "./joints.js";
import { LOOKING } from "./looking.js";
import { PEOPLE } from "./people.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string} [hint] For the help and the tooltip, where the label is too short.
 * @property {string} [icon] Where it isn't named as the command is.
 * @property {string[]} [keys] The first is the one that is shown.
 * @property {"nothing" | "frame"} [needs] Otherwise, a frame with its image.
 * @property {boolean} [advances] To another frame, which the second half of a double click must not act on.
 * @property {boolean} [repeats] While its key is held.
 * @property {(editor: Editor, shift: boolean) => unknown} run
 * @property {(editor: Editor) => void} [release] When its key or button is let go.
 * @property {(editor: Editor) => boolean} [enabled]
 * @property {(editor: Editor) => boolean} [active]
 */
/** @typedef {Record<string, Command>} Commands */

/** @type {Commands} */
const GENERAL = {
  cancel: { label: "Cancel a drag, or leave a tool", keys: ["Escape"], needs: "frame", run: cancel },
  help: { label: "Help", keys: ["?"], needs: "nothing", run: (editor) => showHelp(editor, GROUPS) },
};

const GROUPS = {
  Frames: { ...FRAME, ...OPENING },
  People: { ...PEOPLE, ...TRACKS },
  Joints: JOINTS,
  Looking: { ...LOOKING, ...GENERAL },
};

/** @type {Commands} */
export const ON_FRAME = Object.assign({}, ...Object.values(GROUPS));
export const COMMANDS = { ...ON_FRAME, ...FILMSTRIP };

/**
 * Whether a command makes sense for the open frame.
 * @param {Editor} editor @param {Command} command
 */
export function isEnabled(editor, command) {
  const { needs, enabled } = command;
  if (editor.current?.frame.locked && !needs && !Object.values(LOOKING).includes(command)) return false;
  const hasNeeds = needs === "nothing" || (needs === "frame" ? editor.current !== null : editor.picture !== undefined);
  return hasNeeds && (enabled?.(editor) ?? true);
}

/** @param {Editor} editor @param {Command} command */
export async function run(editor, command, shift = false) {
  if (!isEnabled(editor, command) || (command.needs !== "nothing" && !editor.isReady)) return;
  // A held key goes on with its own edit, and Escape drops the drag. All else ends it first.
  if (command !== GENERAL.cancel && (!command.release || editor.gesture)) editor.settle();
  editor.say("");
  // No edit is made unseen.
  if (!command.needs) editor.overlayHidden = false;
  try {
    await command.run(editor, shift);
  } catch (error) {
    editor.say(reason(error));
  }
  editor.update();
}

/** @param {Editor} editor */
function cancel(editor) {
  if (editor.current) editor.current.draft = null;
  [editor.gesture, editor.anchor, editor.overlayHidden] = [null, null, false];
  editor.resetTools();
}
