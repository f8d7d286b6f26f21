// The filmstrip's commands. Those that change a pose act on the cell under the pointer.

/** @import {Person} from "../types.js" */
/** @import {Command, Commands} from "../commands/index.js" */
/** @import {Cell} from "./cell.js" */
import { LOOKING } from "../commands/looking.js";
import { contains, whole } from "../pose/geometry.js";
import { fitBox, isPlaced, setVisibility, swapSides, withoutJoints } from "../pose/person.js";
import { ABSENT, OCCLUDED, VISIBLE, partOf, sideOf, skeleton } from "../pose/skeleton.js";
import { remember } from "../state/preferences.js";
import { showHelp } from "../ui/help.js";
import { Filmstrip } from "./filmstrip.js";
import { SIZES, screenSize } from "./prefetch.js";

const PLAY_MS = 170;

const POINT_AT_A_FRAME = "Point at a frame first.";
const POINT_AT_A_PART = "Point at an arm, a leg or the head first.";
const MOUSE = [
  ["Drag", "A joint or a box's edge. The frame becomes a keyframe, and its neighbours follow"],
  ["Shift+drag", "Move the whole person"],
  ["Right-click", "Occluded, or visible again"],
  ["Double-click", "The person, in a frame that lacks them"],
];

let playTimer = 0;

/** In the editor. @type {Commands} */
export const OPENING = {
  filmstrip: {
    label: "Filmstrip",
    hint: "Filmstrip: label the person through time",
    keys: ["Shift+F"],
    needs: "frame",
    enabled: ({ current, route }) => !current?.frame.blind && route.feed.queue.purpose === "label",
    run: (editor) => Filmstrip.open(editor),
  },
};

/** @type {Commands} */
const SCREENS = {
  stripAccept: onStrip("Accept what is on screen, and go on", ["Enter"], (strip) => strip.accept(), {
    enabled: ({ filmstrip }) => Boolean(filmstrip?.canAccept),
  }),
  stripNextPerson: onStrip("Next person, without accepting", ["Tab"], nextPerson),
  stripWhole: onStrip("Whole frames", ["W"], (strip) => (strip.filler ? strip.showWhole() : nextPerson(strip)), {
    active: ({ filmstrip }) => filmstrip?.filler === null,
  }),
  stripEarlier: onStrip("Earlier frames", ["ArrowLeft"], (strip) => strip.turn(-1), { icon: "back" }),
  stripLater: onStrip("Later frames", ["ArrowRight"], (strip) => strip.turn(1), { icon: "forward" }),
  stripUndo: onStrip("Undo", ["Ctrl+Z"], (strip) => strip.undo(), {
    icon: "undo",
    enabled: ({ filmstrip }) => Boolean(filmstrip?.past.length),
  }),
  stripRedo: onStrip("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], (strip) => strip.redo(), {
    icon: "redo",
    enabled: ({ filmstrip }) => Boolean(filmstrip?.future.length),
  }),
  stripClose: {
    ...{ label: "Back to the frame", icon: "close", keys: ["Escape", "Shift+F"], needs: "nothing" },
    run: ({ filmstrip }) => (filmstrip?.active?.gesture ? dropDrag(filmstrip, filmstrip.active) : filmstrip?.close()),
  },
};

/** @type {Commands} */
const POINTED = {
  stripOccluded: onPose("Occluded, or visible again", ["Q"], (cell, pose) => flagged(cell, pose, OCCLUDED)),
  stripAbsent: onPose("Absent, or visible again", ["O"], (cell, pose) => flagged(cell, pose, ABSENT)),
  stripLimbOccluded: onPose("The whole arm, leg or head is occluded", ["Shift+Q"], (cell, pose) =>
    limbFlagged(cell, pose, OCCLUDED),
  ),
  stripLimbAbsent: onPose("The whole arm, leg or head is absent", ["Shift+O"], (cell, pose) =>
    limbFlagged(cell, pose, ABSENT),
  ),
  stripSwap: onPose("Swap left and right", ["X"], (cell, pose) => swapped(cell, pose)),
  stripSwapPart: onPose("Swap only the limb or head", ["Z"], (cell, pose) =>
    cell.hover && "joint" in cell.hover ? swapped(cell, pose, partOf(cell.hover.joint)) : POINT_AT_A_PART,
  ),
  stripFitBox: onPose("Fit the box to the joints", ["V"], (cell, pose) => fitBox(pose, cell.frame)),
  stripBoxOnly: onStrip("Keep only the box, in every frame on screen", ["Shift+B"], (strip) =>
    strip.changeAll((cell, pose) => cell.corrected(withoutJoints(pose))),
  ),
  stripKeep: onStrip("It is right: accept it as a keyframe", ["K"], (strip) => {
    const cell = strip.filler && !strip.overlayHidden ? strip.active : null;
    if (cell?.pose && !cell.isAccepted) strip.change([[cell, { ...cell.pose, accepted: true }]]);
  }),
  stripRemove: onStrip("The person isn't in this frame", ["Delete", "Backspace"], (strip) =>
    strip.remove(strip.active ? [strip.active] : []),
  ),
  stripRemoveAll: onStrip("Nor in any on screen", ["Shift+Delete"], (strip) => strip.remove(strip.cells)),
  stripEnd: onStrip("Make it the last frame on screen", ["L"], (strip) =>
    strip.active ? strip.endAt(strip.active) : strip.editor.say(POINT_AT_A_FRAME),
  ),
  stripEdit: onStrip("Open the frame in the editor", ["E"], (strip) =>
    strip.active ? strip.close(strip.active) : strip.editor.say(POINT_AT_A_FRAME),
  ),
};

/** @type {Commands} */
const VIEWING = {
  stripPlay: onStrip("Play", ["Space"], play, {
    icon: "play",
    hint: "Hold to play these frames",
    active: ({ filmstrip }) => Boolean(filmstrip?.playing),
    release: ({ filmstrip }) => filmstrip && stop(filmstrip),
  }),
  stripHide: onStrip("Hide the skeletons", ["H"], (strip) => (strip.overlayHidden = !strip.overlayHidden), {
    icon: "hide",
    active: ({ filmstrip }) => Boolean(filmstrip?.overlayHidden),
  }),
  stripLarger: resizing("Fewer, larger frames", ["+", "="], -1),
  stripSmaller: resizing("More, smaller frames", ["-"], 1),
  ...{ stretch: LOOKING.stretch, invert: LOOKING.invert, palette: LOOKING.palette, plain: LOOKING.plain },
  stripHelp: onStrip(
    "Help",
    ["?"],
    ({ editor }) => showHelp(editor, { Filmstrip: SCREENS, "Under the pointer": POINTED, Looking: VIEWING }, MOUSE),
    { icon: "help" },
  ),
};

/** While the filmstrip is open, these take the place of the editor's. @type {Commands} */
export const FILMSTRIP = { ...SCREENS, ...POINTED, ...VIEWING };

/** @param {string} label @param {string[]} keys @param {(strip: Filmstrip) => unknown} act @param {Partial<Command>} more @returns {Command} */
function onStrip(label, keys, act, more = {}) {
  const run = (/** @type {Filmstrip} */ strip) => (strip.settle(), act(strip));
  return { label, keys, needs: "nothing", run: ({ filmstrip }) => filmstrip && run(filmstrip), ...more };
}

/** @param {string} label @param {string[]} keys @param {(cell: Cell, pose: Person) => Person | string} change Or says why not. */
function onPose(label, keys, change) {
  return onStrip(label, keys, (strip) => {
    const cell = strip.filler && strip.active;
    const changed = cell?.pose ? change(cell, cell.pose) : "Point at the person first.";
    strip.overlayHidden = false;
    if (typeof changed === "string") strip.editor.say(changed);
    else if (cell) strip.correct(cell, changed);
  });
}

/** @param {Cell} cell @param {Person} pose @param {number} flag */
function flagged({ hover, frame }, pose, flag) {
  if (hover?.kind !== "joint") return "Point at a joint first.";
  const joint = pose.joints[hover.joint];
  if (!contains(whole(frame), joint)) return "This joint is outside the frame. Drag it in first.";
  return setVisibility(pose, hover.joint, joint[2] === flag ? VISIBLE : flag);
}

/** @param {Cell} cell @param {Person} pose @param {number} flag */
function limbFlagged({ hover, frame }, pose, flag) {
  if (!hover || !("joint" in hover)) return POINT_AT_A_PART;
  const part = partOf(hover.joint);
  const joints = skeleton.parts[part]
    .filter((joint) => part === "head" || sideOf(joint) === sideOf(hover.joint))
    .filter((joint) => isPlaced(pose.joints[joint]) && contains(whole(frame), pose.joints[joint]));
  const visibility = joints.every((joint) => pose.joints[joint][2] === flag) ? VISIBLE : flag;
  return joints.reduce((person, joint) => setVisibility(person, joint, visibility), pose);
}

/** @param {Cell} cell @param {Person} pose @param {string} [part] */
function swapped(cell, pose, part) {
  // The pointer rests on the same marker, which is now the other side's.
  if (cell.hover && "joint" in cell.hover) cell.hover = { ...cell.hover, joint: skeleton.mirror[cell.hover.joint] };
  return swapSides(pose, part);
}

/** @param {Filmstrip} strip @param {Cell} cell */
function dropDrag(strip, cell) {
  cell.draft = null;
  strip.settle();
  strip.filler?.cancel();
  strip.refill();
}

/** @param {Filmstrip} strip */
function nextPerson(strip) {
  const { cast } = strip.stretch;
  const shown = strip.filler ? strip.cells.map(({ own }) => own?.track) : [];
  const place = cast.findIndex(({ track }) => shown.includes(track));
  const next = cast.slice(place + 1).find(({ track }) => !shown.includes(track));
  if (next) strip.followRole(next);
  else if (strip.filler) strip.showWhole();
}

/** @param {string} label @param {string[]} keys @param {1 | -1} step */
function resizing(label, keys, step) {
  const size = () => SIZES[SIZES.indexOf(screenSize()) + step];
  const resize = (/** @type {Filmstrip} */ strip) => {
    remember("filmstrip", size());
    return strip.show(strip.stretch.slots[0].id);
  };
  return onStrip(label, keys, resize, {
    icon: step < 0 ? "zoomIn" : "zoomOut",
    enabled: ({ filmstrip }) => Boolean(size() && filmstrip?.filler && !filmstrip.isLoading),
  });
}

/** Loops forwards only, as in the editor. @param {Filmstrip} strip */
function play(strip, place = 0) {
  const cells = strip.stretch.cells;
  clearTimeout(playTimer);
  if (strip.editor.filmstrip !== strip || !cells.length || (place && !strip.playing)) return;
  strip.playing = cells[place % cells.length];
  strip.editor.update();
  playTimer = setTimeout(() => play(strip, place + 1), (strip.playing === cells.at(-1) ? 3 : 1) * PLAY_MS);
}

/** @param {Filmstrip} strip */
function stop(strip) {
  clearTimeout(playTimer);
  strip.playing = null;
  strip.editor.update();
}
