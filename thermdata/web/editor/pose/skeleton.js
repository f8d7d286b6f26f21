// The skeleton's facts come from the server, with the session.

/** @import {Skeleton} from "../types.js" */

export const ABSENT = 0;
export const OCCLUDED = 1;
export const VISIBLE = 2;

/** @typedef {"left" | "right" | "middle"} Side */

/** @type {Skeleton} */
export const skeleton = { joints: [], limbs: [], mirror: [], parts: {} };

/** @param {number} joint */
export function jointName(joint) {
  return skeleton.joints[joint].replace("_", " ");
}

/**
 * The side of a joint, or of the limb between two.
 * @param {number} joint @returns {Side}
 */
export function sideOf(joint, other = joint) {
  const on = (/** @type {Side} */ side) => [joint, other].every((end) => skeleton.joints[end].startsWith(side));
  return on("left") ? "left" : on("right") ? "right" : "middle";
}

/** @param {number} joint */
export function partOf(joint) {
  return Object.keys(skeleton.parts).find((part) => skeleton.parts[part].includes(joint)) ?? "";
}
