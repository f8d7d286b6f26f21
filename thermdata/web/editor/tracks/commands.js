// Commands on a person through time.

/** @import {Commands} from "../commands/index.js" */
/** @import {Editor} from "../state/editor.js" */
import { NO_TRACK } from "../pose/person.js";
import { showTrack } from "./dialog.js";

/** @param {Editor} editor */
const hasTrack = ({ selected, current }) => (selected?.track ?? NO_TRACK) !== NO_TRACK && !current?.frame.blind;

/** @type {Commands} */
export const TRACKS = {
  track: {
    label: "Track…",
    hint: "Join, split or change the person in many frames",
    keys: ["Shift+T"],
    enabled: hasTrack,
    run: showTrack,
  },
  notAPerson: {
    label: "Not a person",
    hint: "Not a person: remove it from the whole recording, and teach the model",
    keys: ["!"],
    enabled: hasTrack,
    run: ({ selected, trackChanges }) => selected && trackChanges.make({ verb: "reject", track: selected.track }),
  },
};
