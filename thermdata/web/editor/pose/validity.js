// The rule for a valid label, as in pose/validity.py. Every save passes here, so the server refuses none for this.

/** @import {Box, Joint, Person, Session} from "../types.js" */
/** @import {Size} from "./geometry.js" */
import { centre, clamp, clip, contains, corners, whole } from "./geometry.js";
import { ABSENT } from "./skeleton.js";

/** These come from the server, with the session. @type {Session["limits"]} */
export const limits = { smallest_side: 0, farthest: 0, people: 0 };

/**
 * The person, or else the nearest valid one: a box too thin is widened, and a joint far outside the frame is absent.
 * @param {Person} person @param {Size} size @returns {Person}
 */
export function valid(person, size) {
  const { smallest_side: least, farthest } = limits;
  const margin = farthest * Math.max(size.width, size.height);
  const isNear = (/** @type {readonly number[]} */ point) => contains(whole(size), point, margin);
  const inside = clip(person.box, size);
  const isThin = [0, 1].map((axis) => inside[axis + 2] - inside[axis] < least);
  const isBoxValid = !isThin.includes(true) && corners(person.box).every(isNear);
  if (isBoxValid && person.joints.every(isNear)) return person;
  const widened = inside.map((edge, side) => {
    const axis = side % 2;
    const middle = clamp(centre(inside)[axis], least, (axis ? size.height : size.width) - least);
    return isThin[axis] ? middle + (side < 2 ? -least : least) : edge;
  });
  return {
    ...person,
    box: isBoxValid ? person.box : /** @type {Box} */ (widened),
    joints: person.joints.map((joint) => (isNear(joint) ? joint : /** @type {Joint} */ ([0, 0, ABSENT]))),
  };
}
