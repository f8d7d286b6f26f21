// What is under the pointer. Distances are in stage pixels, so that reach is the same at any zoom.

/** @import {Box, Point} from "../types.js" */
/** @import {Scene} from "./scene.js" */
import { area, centre, contains, distance, distanceToSegment } from "../pose/geometry.js";
import { isPlaced, labelled } from "../pose/person.js";
import { ABSENT, skeleton } from "../pose/skeleton.js";

/**
 * @typedef {{kind: "joint", person: number, joint: number}} JointHit
 * @typedef {JointHit
 *   | {kind: "limb", person: number, joint: number}
 *   | {kind: "edge", person: number, sides: number[]}
 *   | {kind: "body" | "turn", person: number}} Hit `sides` are places in a box; a corner has two.
 */

const JOINT_REACH = 11;
const LINE_REACH = 5;
/** Markers this close lie on top of each other. */
const STACKED = 4;

/** @param {Scene} editor @param {Point} point @returns {Hit | null} */
export function hitAt(editor, point) {
  if (editor.overlayHidden || editor.guide || editor.isDrawing) return null;
  const edge = edgeAt(editor, point);
  if (editor.tool === "move") return turnAt(editor, point) ?? edge ?? bodyAt(editor, point);
  const stack = jointsAt(editor, point);
  const joint = stack.find((hit) => hit.person === editor.person && hit.joint === editor.joint) ?? stack.at(0);
  const onEdge = joint && edge && distance(point, markerOf(editor, joint)) > LINE_REACH + 1;
  return (onEdge ? edge : joint) ?? edge ?? limbAt(editor, point) ?? bodyAt(editor, point);
}

/**
 * The nearest joint within reach and those stacked on it, the selected person's first.
 * @param {Scene} editor @param {Point} point
 */
export function jointsAt(editor, point) {
  /** @type {{hit: JointHit, marker: Point, away: number}[]} */
  const near = [];
  editor.people.forEach(({ joints, crowd }, person) => {
    joints.forEach((own, joint) => {
      if (crowd || !(person === editor.person ? isPlaced(own) : own[2] !== ABSENT)) return;
      const marker = editor.view.markerOf(own);
      const away = distance(marker, point);
      if (away <= JOINT_REACH) near.push({ hit: { kind: "joint", person, joint }, marker, away });
    });
  });
  near.sort((a, b) => a.away - b.away);
  const stack = near.filter(({ marker }) => distance(marker, near[0].marker) <= STACKED).map(({ hit }) => hit);
  return stack.sort((a, b) => Number(b.person === editor.person) - Number(a.person === editor.person));
}

/**
 * Where the handle that turns a person is: above the box, or below it if there is no room.
 * @param {Box} box @returns {Point}
 */
export function turnHandle(box) {
  return [centre(box)[0], box[1] > 36 ? box[1] - 26 : box[3] + 26];
}

/** @param {Scene} editor @param {JointHit} hit */
function markerOf({ view, people }, { person, joint }) {
  return view.markerOf(people[person].joints[joint]);
}

/** @param {Scene} editor @param {Point} point @returns {Hit | null} */
function turnAt({ selected, person, view }, point) {
  if (!selected || !labelled(selected).length) return null;
  return distance(turnHandle(view.boxOnStage(selected.box)), point) <= JOINT_REACH ? { kind: "turn", person } : null;
}

/** @param {Scene} editor @param {Point} point @returns {Hit | null} */
function edgeAt({ selected, person, view }, point) {
  const box = selected && view.boxOnStage(selected.box);
  if (!box || !contains(box, point, LINE_REACH)) return null;
  const away = (/** @type {number} */ side) => Math.abs(box[side] - point[side % 2]);
  const nearer = [away(0) < away(2) ? 0 : 2, away(1) < away(3) ? 1 : 3];
  const sides = nearer.filter((side) => away(side) <= LINE_REACH);
  return sides.length ? { kind: "edge", person, sides } : null;
}

/** @param {Scene} editor @param {Point} point @returns {Hit | null} */
function limbAt({ people, view }, point) {
  const at = view.toFrame(point);
  /** @type {Hit | null} */
  let hit = null;
  let reach = LINE_REACH / view.scale;
  for (const [person, { joints, crowd }] of people.entries()) {
    for (const [a, b] of crowd ? [] : skeleton.limbs) {
      const away = joints[a][2] && joints[b][2] ? distanceToSegment(at, joints[a], joints[b]) : Infinity;
      if (away > reach) continue;
      reach = away;
      hit = { kind: "limb", person, joint: distance(at, joints[a]) < distance(at, joints[b]) ? a : b };
    }
  }
  return hit;
}

/**
 * Of the boxes round a point, the smallest; when moving people, the selected one.
 * @param {Scene} editor @param {Point} point @returns {Hit | null}
 */
function bodyAt({ people, view, tool, person: selected }, point) {
  const around = [...people.keys()].filter((person) =>
    contains(view.boxOnStage(people[person].box), point, LINE_REACH),
  );
  around.sort((a, b) => area(people[a].box) - area(people[b].box));
  const person = tool === "move" && around.includes(selected) ? selected : around.at(0);
  return person === undefined ? null : { kind: "body", person };
}
