// Commands on one joint.

/** @import {Editor} from "../state/editor.js" */
/** @import {Commands} from "./index.js" */
import { clamp, contains, whole } from "../pose/geometry.js";
import { isPlaced, moveJoint, setVisibility, transform } from "../pose/person.js";
import { ABSENT, OCCLUDED, VISIBLE, jointName, skeleton } from "../pose/skeleton.js";
import { Guide } from "../state/guide.js";

const BIG_NUDGE = 5;

/** @type {Commands} */
export const JOINTS = {
  occluded: {
    label: "Occluded",
    hint: "Occluded, or visible again",
    keys: ["Q"],
    run: (editor) => toggleVisibility(editor, OCCLUDED),
    active: (editor) => visibilityOf(editor) === OCCLUDED,
  },
  absent: {
    label: "Absent",
    hint: "Absent, or visible again",
    keys: ["O"],
    run: (editor) => toggleVisibility(editor, ABSENT),
    active: (editor) => visibilityOf(editor) === ABSENT,
  },
  visible: {
    label: "Visible",
    run: (editor) => toggleVisibility(editor, VISIBLE),
    active: (editor) => visibilityOf(editor) === VISIBLE,
  },
  nextDoubt: { label: "Next doubtful", hint: "Next doubtful joint", keys: ["E"], run: nextDoubt },
  doubtsOccluded: flaggingDoubts("Occluded", "Shift+Q", OCCLUDED),
  doubtsAbsent: flaggingDoubts("Absent", "Shift+O", ABSENT),
  nextJoint: { label: "Next joint", keys: ["]"], repeats: true, run: (editor) => stepJoint(editor, 1) },
  previousJoint: { label: "Previous joint", keys: ["["], repeats: true, run: (editor) => stepJoint(editor, -1) },
  nudgeUp: nudging("up", "W", 0, -1),
  nudgeLeft: nudging("left", "A", -1, 0),
  nudgeDown: nudging("down", "S", 0, 1),
  nudgeRight: nudging("right", "D", 1, 0),
};

/**
 * Flag the joint under the pointer or the selected one; if it has that flag already, make it visible.
 * @param {Editor} editor @param {number} flag
 */
export function toggleVisibility(editor, flag) {
  const { guide, pointer, current, view } = editor;
  if (!current) return;
  if (guide) {
    if (flag === ABSENT) return guide.skip();
    if (!pointer || !contains(whole(current.frame), view.toFrame(pointer)))
      return editor.say("Point at the joint first.");
    guide.hold(view.toFrame(pointer), flag);
    return guide.confirm();
  }
  const { person, joint } = editor.target;
  const own = joint === null ? undefined : editor.people.at(person)?.joints[joint];
  if (!own || joint === null) return editor.say("Point at a joint first, or select one.");
  [editor.person, editor.joint] = [person, joint];
  const visibility = own[2] === flag ? VISIBLE : flag;
  if (visibility !== ABSENT && !(isPlaced(own) && contains(whole(current.frame), own))) {
    editor.guide = new Guide(editor, person, [joint]);
    return editor.say(`The ${jointName(joint)} has no place in the frame yet. Click where it is.`);
  }
  editor.change(person, (each) => setVisibility(each, joint, visibility));
}

/**
 * Select a joint and bring it into view.
 * @param {Editor} editor @param {number} person @param {number} joint
 */
export function selectJoint(editor, person, joint) {
  editor.resetTools();
  editor.select(person, joint);
  const own = editor.people[person].joints[joint];
  if (isPlaced(own) && !editor.view.isWhole && !editor.view.shows(own)) editor.view.centreOn(own);
}

/** Every doubtful joint of the frame, in order. @param {Editor} editor */
export function doubts({ people, current }) {
  return people.flatMap(({ joints, crowd }, person) =>
    joints.flatMap((own, joint) => (!crowd && current?.isDoubtful(own) ? [{ person, joint }] : [])),
  );
}

/** @param {Editor} editor */
function visibilityOf({ target, people, guide }) {
  return guide || target.joint === null ? undefined : people.at(target.person)?.joints[target.joint][2];
}

/** @param {Editor} editor */
function nextDoubt(editor) {
  const all = doubts(editor);
  const next =
    all.find(({ person, joint }) => (person - editor.person || joint - (editor.joint ?? -1)) > 0) ?? all.at(0);
  if (next) selectJoint(editor, next.person, next.joint);
  else editor.say("No doubtful joints are left in this frame.");
}

/** @param {Editor} editor @param {1 | -1} step */
function stepJoint(editor, step) {
  const count = skeleton.joints.length;
  const from = editor.joint ?? (step > 0 ? -1 : 0);
  if (editor.selected && !editor.selected.crowd) selectJoint(editor, editor.person, (from + step + count) % count);
}

/**
 * For the usual case of a face turned away, or a far arm.
 * @param {string} label @param {string} key @param {number} flag @returns {Commands[string]}
 */
function flaggingDoubts(label, key, flag) {
  const own = (/** @type {Editor} */ editor) => doubts(editor).filter(({ person }) => person === editor.person);
  return {
    label,
    hint: `All the person's doubtful joints: ${label.toLowerCase()}`,
    keys: [key],
    enabled: (editor) => own(editor).length > 0,
    run: (editor) =>
      editor.change(editor.person, (person) =>
        own(editor).reduce((flagged, { joint }) => setVisibility(flagged, joint, flag), person),
      ),
  };
}

/**
 * A held key makes one edit, which is saved when it is let go.
 * @param {string} way @param {string} key @param {number} dx @param {number} dy @returns {Commands[string]}
 */
function nudging(way, key, dx, dy) {
  return {
    label: `Nudge ${way}`,
    keys: [key, `Shift+${key}`],
    repeats: true,
    release: (editor) => editor.settle(),
    run(editor, shift) {
      const { current, tool } = editor;
      const { person, joint } = editor.joint === null ? editor.target : editor;
      const [own, step] = [editor.people.at(person), shift ? BIG_NUDGE : 1];
      if (!current || !own || editor.guide) return;
      if (tool === "move") {
        current.draft = current.people.with(person, transform(own, { shift: [dx * step, dy * step] }, current.frame));
      } else if (joint !== null && isPlaced(own.joints[joint])) {
        const [x, y] = own.joints[joint];
        const { width, height } = current.frame;
        editor.select(person, joint);
        const moved = moveJoint(
          own,
          joint,
          [clamp(x + dx * step, 0, width), clamp(y + dy * step, 0, height)],
          current.frame,
        );
        current.draft = current.people.with(person, moved);
      } else editor.say("Select a joint to nudge, or press M to nudge the whole person.");
    },
  };
}
