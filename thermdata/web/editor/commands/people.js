// Commands on people.

/** @import {Provenance} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Commands} from "./index.js" */
import { corners } from "../pose/geometry.js";
import { fitBox, labelled, swapSides, withoutJoints } from "../pose/person.js";
import { compare } from "../pose/proposal.js";
import { ABSENT, partOf, skeleton } from "../pose/skeleton.js";
import { Guide } from "../state/guide.js";
import { FrameCache } from "../sync/frame-cache.js";
import { count } from "../words.js";

/** @returns {Pick<Provenance, "origin" | "touched" | "accepted">} */
const propagated = () => ({ origin: "propagated", touched: [], accepted: false });
/** @param {Editor} editor */
const hasPerson = (editor) => editor.selected !== undefined;
/** @param {Editor} editor */
const hasJoints = (editor) => editor.selected !== undefined && labelled(editor.selected).length > 0;

/** @type {Commands} */
export const PEOPLE = {
  newPerson: {
    label: "New person",
    hint: "New person, joint by joint",
    keys: ["N"],
    run: (editor) => startGuide(editor, null, [...skeleton.joints.keys()]),
    active: (editor) => editor.guide !== null,
  },
  findPerson: {
    ...choosing("find", "Find person", "Click a missed person, or draw their box, for the model's pose", "Shift+N"),
    enabled: (editor) => editor.current?.frame.blind === false,
  },
  newBox: choosing("box", "Box only", "Draw a person too small or hidden for joints", "B"),
  newCrowd: choosing("crowd", "Crowd region", "Draw a crowd region", "G"),
  copy: { label: "Copy previous", hint: "Copy the previous frame's people", keys: ["C"], run: (e) => copy(e, false) },
  copyMissing: {
    label: "Copy missing",
    hint: "Copy only those who are missing here",
    keys: ["Shift+C"],
    run: (editor) => copy(editor, true),
  },
  nextPerson: { label: "Next person", keys: ["Tab"], enabled: hasPerson, run: nextPerson },
  swap: {
    label: "Body",
    hint: "Swap left and right",
    keys: ["X"],
    enabled: hasPerson,
    run: (editor) => swap(editor, editor.hover?.kind === "limb" ? editor.hover.person : editor.target.person),
  },
  swapHovered: { label: "Swap the limb or head under the pointer", keys: ["Z"], run: swapHovered },
  swapHead: swapping("Head"),
  swapArms: swapping("Arms"),
  swapLegs: swapping("Legs"),
  move: { ...choosing("move", "Move", "Move, scale or rotate the whole person", "M"), enabled: hasPerson },
  fitBox: {
    label: "Fit box",
    hint: "Fit the box to the joints",
    keys: ["V"],
    enabled: hasJoints,
    run: (editor) => editor.change(editor.person, (person) => fitBox(person, editor.view.frame)),
  },
  placeJoints: {
    label: "Add joints",
    hint: "Place the person's absent joints, one by one",
    keys: ["J"],
    enabled: (editor) => absentJoints(editor).length > 0,
    run: (editor) => startGuide(editor, editor.person, absentJoints(editor)),
  },
  clearJoints: {
    label: "No joints",
    hint: "Keep only the person's box",
    keys: ["Shift+B"],
    enabled: hasJoints,
    run(editor) {
      editor.resetTools();
      editor.change(editor.person, withoutJoints);
    },
  },
  crowd: {
    label: "Crowd",
    hint: "Make the box a crowd region, or not",
    keys: ["Shift+G"],
    enabled: hasPerson,
    active: (editor) => editor.selected?.crowd === true,
    run(editor) {
      editor.resetTools();
      editor.change(editor.person, (own) => ({ ...own, crowd: !own.crowd }));
    },
  },
  remove: {
    label: "Delete",
    hint: "Delete the person",
    keys: ["Delete", "Backspace"],
    enabled: (editor) => hasPerson(editor) || editor.guide !== null,
    run(editor) {
      if (editor.guide) return editor.guide.back();
      editor.current?.edit(editor.people.toSpliced(editor.person, 1));
      editor.resetTools();
    },
  },
};

/**
 * Select a person, and keep them in view if the stage is zoomed in.
 * @param {Editor} editor @param {number} person
 */
export function selectPerson(editor, person) {
  const { view, people } = editor;
  editor.guide?.end();
  if (person >= editor.people.length) return;
  editor.select(person);
  if (!view.isWhole && !corners(people[person].box).every((corner) => view.shows(corner))) view.fit(people[person].box);
}

/** @param {Editor} editor */
function nextPerson(editor) {
  selectPerson(editor, (editor.person + 1) % editor.people.length);
}

/**
 * @param {Editor["tool"]} tool @param {string} label @param {string} hint @param {string} key
 * @returns {Commands[string]}
 */
function choosing(tool, label, hint, key) {
  return {
    ...{ label, hint, keys: [key] },
    active: (editor) => editor.tool === tool,
    run(editor) {
      const chosen = editor.tool === tool ? "edit" : tool;
      editor.resetTools();
      editor.tool = chosen;
    },
  };
}

/** @param {Editor} editor @param {number | null} person @param {number[]} joints */
function startGuide(editor, person, joints) {
  editor.resetTools();
  editor.guide = new Guide(editor, person, joints);
}

/** @param {Editor} editor */
function absentJoints({ selected }) {
  return selected && !selected.crowd ? [...selected.joints.keys()].filter((j) => selected.joints[j][2] === ABSENT) : [];
}

/** @param {string} label @returns {Commands[string]} */
function swapping(label) {
  const part = label.toLowerCase();
  const hint = `Swap left and right in the ${part} (or point at them and press Z)`;
  return { label, hint, enabled: hasJoints, run: (editor) => swap(editor, editor.person, part) };
}

/** @param {Editor} editor */
function swapHovered(editor) {
  const { person, joint } = editor.hover?.kind === "limb" ? editor.hover : editor.target;
  if (joint === null) editor.say("Point at an arm, a leg or the head first.");
  else swap(editor, person, partOf(joint));
}

/** @param {Editor} editor @param {number} person @param {string} [part] */
function swap(editor, person, part) {
  const { hover } = editor;
  editor.resetTools();
  editor.select(person);
  editor.change(person, (own) => swapSides(own, part));
  // The pointer rests on the same marker, which is now the other side's.
  if (hover && "joint" in hover) editor.hover = { ...hover, joint: skeleton.mirror[hover.joint] };
}

/**
 * From the nearest earlier frame that has people. A blind frame may copy only its annotator's blind labels.
 * @param {Editor} editor @param {boolean} onlyMissing
 */
async function copy(editor, onlyMissing) {
  const { current, route } = editor;
  if (!current) return;
  const { id, blind, neighbours } = current.frame;
  const frames = blind && !route.feed.queue.blind ? new FrameCache(editor.link, true) : route.feed.frames;
  for (const [earlier] of neighbours
    .slice(
      0,
      neighbours.findIndex(([other]) => other === id),
    )
    .reverse()) {
    const source = (await frames.load(earlier)).frame;
    const { people, state } = source;
    if (editor.current !== current) return;
    if (!people.length || state === "excluded" || (blind && (!source.blind || source.aided))) continue;
    editor.settle();
    const copied = onlyMissing ? compare(current.people, people).added : people;
    const kept = onlyMissing ? current.people : [];
    current.edit([...kept, ...copied.map((person) => ({ ...person, ...propagated() }))]);
    if (copied.length) editor.person = kept.length;
    editor.resetTools();
    return editor.say(
      copied.length ? `Copied ${count(copied.length, "person", "people")}.` : "Nobody is missing here.",
    );
  }
  editor.say(blind ? "A blind frame can copy only your own blind labels." : "The frames before this one have nobody.");
}
