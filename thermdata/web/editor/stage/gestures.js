// What a press on the stage begins. Points are in stage pixels.

/** @import {Box, Person, Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Guide} from "../state/guide.js" */
/** @import {LocalFrame} from "../sync/local-frame.js" */
/** @import {Hit, JointHit} from "./hit.js" */
/** @import {Drafting, Scene} from "./scene.js" */
import { findPerson } from "../commands/finding.js";
import { area, bounds, centre, clip, contains, corners, distance, whole } from "../pose/geometry.js";
import { moveJoint, newPerson, transform } from "../pose/person.js";
import { OCCLUDED, VISIBLE } from "../pose/skeleton.js";
import { hitAt, jointsAt } from "./hit.js";

/**
 * @typedef {object} Gesture
 * @property {(point: Point) => void} move
 * @property {() => void} [click] Released where it was pressed.
 * @property {() => void} [end] Before the frame's draft is saved.
 * @property {boolean} [placesJoint]
 * @property {boolean} [hasMoved]
 */

const SMALLEST_BOX = 4;

/** @param {Editor} editor @param {LocalFrame} current @param {Point} start @param {PointerEvent} event @returns {Gesture} */
export function begin(editor, current, start, { button, shiftKey }) {
  if (button === 1 || editor.overlayHidden) return pan(editor, start, null);
  if (editor.guide && contains(whole(current.frame), editor.view.toFrame(start))) {
    return place(editor, editor.guide, start, button === 2 || shiftKey ? OCCLUDED : VISIBLE);
  }
  if (editor.tool === "find") return find(editor, current, start);
  if (editor.isDrawing) return drawBox(editor, current, start);
  const hit = hitAt(editor, start);
  return (hit && beginEdit(editor, current, start, hit, shiftKey)) ?? pan(editor, start, hit);
}

/**
 * The drag of a joint, an edge or a whole person, if the press is on one.
 * @param {Scene} editor @param {Drafting} current @param {Point} start @param {Hit} hit @param {boolean} shiftKey
 */
export function beginEdit(editor, current, start, hit, shiftKey) {
  if (hit.kind === "joint") return dragJoint(editor, current, start, hit);
  if (hit.kind !== "edge" && editor.tool !== "move" && !shiftKey) return null;
  editor.select(hit.person);
  if (hit.kind === "edge" && editor.tool !== "move") return dragEdge(editor, current, start, hit.sides);
  return dragPerson(editor, current, start, hit.kind);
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

/** @param {Scene} editor @param {Drafting} current @param {Point} start @param {JointHit} hit @returns {Gesture} */
function dragJoint(editor, current, start, { person, joint }) {
  const { view } = editor;
  const stack = jointsAt(editor, start).sort((a, b) => a.person - b.person || a.joint - b.joint);
  const wasSelected = person === editor.person && joint === editor.joint;
  editor.select(person, joint);
  const grabbed = view.toFrame(view.markerOf(current.people[person].joints[joint]));
  return {
    placesJoint: true,
    move: reshaping(editor, current, start, (own, [dx, dy]) =>
      moveJoint(own, joint, [grabbed[0] + dx, grabbed[1] + dy], current.frame),
    ),
    click() {
      const place = stack.findIndex((hit) => hit.person === person && hit.joint === joint);
      const beneath = stack[(place + 1) % stack.length];
      if (wasSelected) editor.select(beneath.person, beneath.joint);
    },
  };
}

/** @param {Scene} editor @param {Drafting} current @param {Point} start @param {number[]} sides @returns {Gesture} */
function dragEdge(editor, current, start, sides) {
  const move = reshaping(editor, current, start, (own, shift) => {
    const box = /** @type {Box} */ (
      own.box.map((edge, side) => (sides.includes(side) ? edge + shift[side % 2] : edge))
    );
    return { ...own, box: clip(bounds(corners(box)), current.frame) };
  });
  return { move };
}

/**
 * The inside of the box moves a person, an edge scales them, the handle turns them.
 * @param {Scene} editor @param {Drafting} current @param {Point} start @param {Hit["kind"]} grip @returns {Gesture}
 */
function dragPerson(editor, current, start, grip) {
  const from = editor.view.toFrame(start);
  const move = reshaping(editor, current, start, (own, shift) => {
    const [middle, to] = [centre(own.box), [from[0] + shift[0], from[1] + shift[1]]];
    const bearing = (/** @type {number[]} */ [x, y]) => Math.atan2(y - middle[1], x - middle[0]);
    if (grip === "turn") return transform(own, { angle: bearing(to) - bearing(from) }, current.frame);
    if (grip === "edge")
      return transform(own, { scale: distance(to, middle) / (distance(from, middle) || 1) }, current.frame);
    return transform(own, { shift }, current.frame);
  });
  return { move };
}

/** @param {Editor} editor @param {LocalFrame} current @param {Point} start @returns {Gesture} */
function drawBox(editor, current, start) {
  const [people, from] = [(current.draft = current.people), editor.view.toFrame(start)];
  return {
    move(point) {
      const box = clip(bounds([from, editor.view.toFrame(point)]), current.frame);
      current.draft = area(box) < SMALLEST_BOX ? people : [...people, newPerson(box, editor.tool === "crowd")];
      editor.select(Math.max(current.draft.length - 1, 0));
    },
    end() {
      if (current.draft !== people) editor.tool = "edit";
    },
  };
}

/** A box, or a click, that the model makes a person of. @param {Editor} editor @param {LocalFrame} current @param {Point} start */
function find(editor, current, start) {
  const people = current.people;
  return {
    move: drawBox(editor, current, start).move,
    end() {
      const drawn = current.people.at(people.length);
      current.draft = null;
      editor.resetTools();
      void findPerson(editor, drawn?.box ?? editor.view.toFrame(start));
    },
  };
}

/**
 * A `move` that redoes the selected person from how they were when the drag began. Their box can't be made to vanish.
 * @param {Scene} editor @param {Drafting} current @param {Point} start
 * @param {(person: Person, shift: Point) => Person} change Gets the pointer's travel in frame pixels.
 */
function reshaping({ view, person }, current, start, change) {
  const [people, from] = [(current.draft = current.people), view.toFrame(start)];
  return (/** @type {Point} */ point) => {
    const [x, y] = view.toFrame(point);
    const changed = change(people[person], [x - from[0], y - from[1]]);
    if (area(changed.box) >= Math.min(SMALLEST_BOX, area(people[person].box)))
      current.draft = people.with(person, changed);
  };
}
