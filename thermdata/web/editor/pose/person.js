// Edits to one person. Each returns a new person.

/** @import {Box, Joint, Person, Point} from "../types.js" */
/** @import {Size} from "./geometry.js" */
import { bounds, centre, clip, contains, corners, longSide, whole } from "./geometry.js";
import { ABSENT, VISIBLE, skeleton } from "./skeleton.js";

export const NO_TRACK = -1;

/**
 * A box with no joints.
 * @param {Box} box @returns {Person}
 */
export function newPerson(box, crowd = false) {
  const joints = skeleton.joints.map(() => /** @type {Joint} */ ([0, 0, ABSENT]));
  return { box, joints, crowd, track: NO_TRACK, origin: "manual", model: null, touched: [] };
}

/** Whether a joint has a position; an absent one may keep its own. @param {Joint} joint */
export function isPlaced([x, y, visibility]) {
  return visibility !== ABSENT || x !== 0 || y !== 0;
}

/** @param {Person} person */
export function labelled(person) {
  return person.crowd ? [] : person.joints.filter((joint) => joint[2] !== ABSENT);
}

/** Whether they are equal, wherever they came from. @param {Person[]} a @param {Person[]} b */
export function samePeople(a, b) {
  const text = (/** @type {Person[]} */ people) => String(people.map((p) => [p.box, p.joints, p.crowd, p.track]));
  return a === b || (a.length === b.length && text(a) === text(b));
}

/**
 * Add the joints that an edit changed to the person's touched ones. An edit copies a person with the very same
 * `touched` list, by which their earlier self is found.
 * @param {Person} person @param {Person[]} before @returns {Person}
 */
export function withTouched(person, before) {
  const was = before.find(({ touched }) => touched === person.touched);
  if (!was || was === person) return person;
  const isTouched = (/** @type {number} */ j) =>
    was.touched.includes(j) || `${was.joints[j]}` !== `${person.joints[j]}`;
  return { ...person, touched: [...person.joints.keys()].filter(isTouched) };
}

/**
 * Put a joint somewhere: it is absent outside the frame, and labelled inside it.
 * @param {Person} person @param {number} joint @param {Point} to @param {Size} size
 * @returns {Person}
 */
export function moveJoint(person, joint, to, size, visibility = person.joints[joint][2] || VISIBLE) {
  return { ...person, joints: person.joints.with(joint, jointAt(to, visibility, size)) };
}

/** @param {Person} person @param {number} joint @param {number} visibility @returns {Person} */
export function setVisibility(person, joint, visibility) {
  const [x, y] = person.joints[joint];
  return { ...person, joints: person.joints.with(joint, [x, y, visibility]) };
}

/** @param {Person} person @returns {Person} */
export function withoutJoints(person) {
  return { ...person, joints: person.joints.map(() => [0, 0, ABSENT]) };
}

/**
 * Swap left and right, in the whole body or in one of its parts.
 * @param {Person} person @param {string} [part]
 */
export function swapSides(person, part) {
  const swaps = (/** @type {number} */ joint) => !part || skeleton.parts[part].includes(joint);
  return { ...person, joints: person.joints.map((own, j) => (swaps(j) ? person.joints[skeleton.mirror[j]] : own)) };
}

/**
 * The box round the labelled joints, with room for the flesh beyond them.
 * @param {Person} person @param {Size} size
 */
export function fitBox(person, size) {
  const joints = labelled(person);
  if (!joints.length) return person;
  const tight = bounds(joints);
  const margin = Math.max(0.06 * longSide(tight), 2);
  const reach = person.joints.flatMap(([x, y, visibility], joint) => {
    const room = skeleton.parts.head.includes(joint) ? 1.3 * margin : margin;
    return visibility === ABSENT ? [] : corners([x - room, y - room, x + room, y + room]);
  });
  return { ...person, box: clip(bounds(reach), size) };
}

/**
 * Scale and turn a whole person about the middle of their box, then shift them.
 * @param {Person} person @param {{shift?: Point, scale?: number, angle?: number}} change @param {Size} size
 * @returns {Person}
 */
export function transform(person, { shift = [0, 0], scale = 1, angle = 0 }, size) {
  const [cx, cy] = centre(person.box);
  const [cos, sin] = [scale * Math.cos(angle), scale * Math.sin(angle)];
  /** @type {(point: readonly number[]) => Point} */
  const map = ([x, y]) => [
    cx + (x - cx) * cos - (y - cy) * sin + shift[0],
    cy + (x - cx) * sin + (y - cy) * cos + shift[1],
  ];
  const joints = person.joints.map((joint) => {
    // A joint that was absent only for lying outside the frame counts once it is inside.
    const visibility = contains(whole(size), joint) ? joint[2] : joint[2] || VISIBLE;
    return isPlaced(joint) ? jointAt(map(joint), visibility, size) : joint;
  });
  const moved = { ...person, joints };
  return angle ? fitBox(moved, size) : { ...moved, box: clip(bounds(corners(person.box).map(map)), size) };
}

/** @param {Point} point @param {number} visibility @param {Size} size @returns {Joint} */
function jointAt(point, visibility, size) {
  const [x, y] = point.map((value) => Math.round(value * 100) / 100);
  return [x, y, contains(whole(size), [x, y]) ? visibility : ABSENT];
}
