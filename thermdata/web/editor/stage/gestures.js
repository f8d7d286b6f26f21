// What a press on the stage begins. Points are in stage pixels.

/** @import {Box, Person, Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Guide} from "../state/guide.js" */
/** @import {Sheet} from "../sync/sheet.js" */
/** @import {Hit, JointHit} from "./hit.js" */
import { findPerson } from "../commands/finding.js";
import { area, bounds, centre, clip, contains, corners, distance, whole } from "../pose/geometry.js";
import { moveJoint, newPerson, transform } from "../pose/person.js";
import { OCCLUDED, VISIBLE } from "../pose/skeleton.js";
import { hitAt, jointsAt } from "./hit.js";

/**
 * @typedef {object} Gesture
 * @property {(point: Point) => void} move
 * @property {() => void} [click] Released where it was pressed.
 * @property {() => void} [end] Before the sheet's draft is saved.
 * @property {boolean} [placesJoint]
 * @property {boolean} [hasMoved]
 */

const SMALLEST_BOX = 4;

/** @param {Editor} editor @param {Sheet} sheet @param {Point} start @param {PointerEvent} event @returns {Gesture} */
export function begin(editor, sheet, start, { button, shiftKey }) {
  if (button === 1 || editor.overlayHidden) return pan(editor, start, null);
  if (editor.guide && contains(whole(sheet.frame), editor.view.toFrame(start))) {
    return place(editor, editor.guide, start, button === 2 || shiftKey ? OCCLUDED : VISIBLE);
  }
  if (editor.tool === "find") return find(editor, sheet, start);
  if (editor.isDrawing) return drawBox(editor, sheet, start);
  const hit = hitAt(editor, start);
  const movesPerson = editor.tool === "move" || shiftKey;
  if (hit?.kind === "joint") return dragJoint(editor, sheet, start, hit);
  if (!hit || (hit.kind !== "edge" && !movesPerson)) return pan(editor, start, hit);
  editor.select(hit.person);
  if (hit.kind === "edge" && editor.tool !== "move") return dragEdge(editor, sheet, start, hit.sides);
  return dragPerson(editor, sheet, start, hit.kind);
}

/** @param {Editor} editor @param {Point} start @param {Hit | null} hit @returns {Gesture} */
function pan(editor, start, hit) {
  const { x, y } = editor.view;
  return {
    move: (point) => editor.view.panTo([x + point[0] - start[0], y + point[1] - start[1]]),
    click: () => editor.select(hit?.person ?? editor.person),
  };
}

/** @param {Editor} editor @param {Guide} guide @param {Point} start @param {number} visibility @returns {Gesture} */
function place(editor, guide, start, visibility) {
  const move = (/** @type {Point} */ point) => guide.hold(editor.view.toFrame(point), visibility);
  move(start);
  return { move, end: () => guide.confirm(), placesJoint: true };
}

/** @param {Editor} editor @param {Sheet} sheet @param {Point} start @param {JointHit} hit @returns {Gesture} */
function dragJoint(editor, sheet, start, { person, joint }) {
  const { view } = editor;
  const stack = jointsAt(editor, start).sort((a, b) => a.person - b.person || a.joint - b.joint);
  const wasSelected = person === editor.person && joint === editor.joint;
  editor.select(person, joint);
  const grabbed = view.toFrame(view.markerOf(sheet.people[person].joints[joint]));
  return {
    placesJoint: true,
    move: reshaping(editor, sheet, start, (own, [dx, dy]) =>
      moveJoint(own, joint, [grabbed[0] + dx, grabbed[1] + dy], sheet.frame),
    ),
    click() {
      const place = stack.findIndex((hit) => hit.person === person && hit.joint === joint);
      const beneath = stack[(place + 1) % stack.length];
      if (wasSelected) editor.select(beneath.person, beneath.joint);
    },
  };
}

/** @param {Editor} editor @param {Sheet} sheet @param {Point} start @param {number[]} sides @returns {Gesture} */
function dragEdge(editor, sheet, start, sides) {
  const move = reshaping(editor, sheet, start, (own, shift) => {
    const box = /** @type {Box} */ (
      own.box.map((edge, side) => (sides.includes(side) ? edge + shift[side % 2] : edge))
    );
    return { ...own, box: clip(bounds(corners(box)), sheet.frame) };
  });
  return { move };
}

/**
 * The inside of the box moves a person, an edge scales them, the handle turns them.
 * @param {Editor} editor @param {Sheet} sheet @param {Point} start @param {Hit["kind"]} grip @returns {Gesture}
 */
function dragPerson(editor, sheet, start, grip) {
  const from = editor.view.toFrame(start);
  const move = reshaping(editor, sheet, start, (own, shift) => {
    const [middle, to] = [centre(own.box), [from[0] + shift[0], from[1] + shift[1]]];
    const bearing = (/** @type {number[]} */ [x, y]) => Math.atan2(y - middle[1], x - middle[0]);
    if (grip === "turn") return transform(own, { angle: bearing(to) - bearing(from) }, sheet.frame);
    if (grip === "edge")
      return transform(own, { scale: distance(to, middle) / (distance(from, middle) || 1) }, sheet.frame);
    return transform(own, { shift }, sheet.frame);
  });
  return { move };
}

/** @param {Editor} editor @param {Sheet} sheet @param {Point} start @returns {Gesture} */
function drawBox(editor, sheet, start) {
  const [people, from] = [(sheet.draft = sheet.people), editor.view.toFrame(start)];
  return {
    move(point) {
      const box = clip(bounds([from, editor.view.toFrame(point)]), sheet.frame);
      sheet.draft = area(box) < SMALLEST_BOX ? people : [...people, newPerson(box, editor.tool === "crowd")];
      editor.select(Math.max(sheet.draft.length - 1, 0));
    },
    end() {
      if (sheet.draft !== people) editor.tool = "edit";
    },
  };
}

/** A box, or a click, that the model makes a person of. @param {Editor} editor @param {Sheet} sheet @param {Point} start */
function find(editor, sheet, start) {
  const people = sheet.people;
  return {
    move: drawBox(editor, sheet, start).move,
    end() {
      const drawn = sheet.people.at(people.length);
      sheet.draft = null;
      editor.resetTools();
      void findPerson(editor, drawn?.box ?? editor.view.toFrame(start));
    },
  };
}

/**
 * A `move` that redoes the selected person from how they were when the drag began. Their box can't be made to vanish.
 * @param {Editor} editor @param {Sheet} sheet @param {Point} start
 * @param {(person: Person, shift: Point) => Person} change Gets the pointer's travel in frame pixels.
 */
function reshaping({ view, person }, sheet, start, change) {
  const [people, from] = [(sheet.draft = sheet.people), view.toFrame(start)];
  return (/** @type {Point} */ point) => {
    const [x, y] = view.toFrame(point);
    const changed = change(people[person], [x - from[0], y - from[1]]);
    if (area(changed.box) >= Math.min(SMALLEST_BOX, area(people[person].box)))
      sheet.draft = people.with(person, changed);
  };
}
