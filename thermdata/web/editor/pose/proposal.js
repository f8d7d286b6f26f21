// A label beside the proposal that it began from.

/** @import {Joint, Person, Proposal} from "../types.js" */
import { count } from "../words.js";
import { distance, overlap } from "./geometry.js";
import { swapSides } from "./person.js";
import { ABSENT, skeleton } from "./skeleton.js";

const DOUBTFUL_BELOW = 0.5;
const SAME_PERSON_FROM = 0.2;

/**
 * A joint is doubtful while it stands exactly as the model left it, with little confidence. Going by position, the
 * doubt follows it through swaps, deletions and reloads, and ends when somebody moves or flags it.
 * @param {Proposal | null} proposal
 * @returns {(joint: Joint) => boolean}
 */
export function doubtsOf(proposal) {
  const unsure = proposal?.people.flatMap((person, p) =>
    person.joints.filter((joint, j) => joint[2] !== ABSENT && proposal.confidence[p][j] < DOUBTFUL_BELOW),
  );
  const places = new Set(unsure?.map(String));
  return (joint) => places.size > 0 && places.has(String(joint));
}

/**
 * Pair people with their earlier selves, one to one, best overlap first.
 * @param {Person[]} before @param {Person[]} after
 */
export function compare(before, after) {
  const [removed, added] = [new Set(before), new Set(after)];
  const pairs = before
    .flatMap((was) => after.map((now) => ({ was, now, likeness: overlap(was.box, now.box) })))
    .filter(({ likeness }) => likeness >= SAME_PERSON_FROM)
    .sort((a, b) => b.likeness - a.likeness)
    .filter(({ was, now }) => removed.has(was) && added.delete(now) && removed.delete(was));
  return { pairs, added: [...added], removed: [...removed] };
}

/**
 * Swap the earlier self's sides wherever the later one's were swapped, so that a swap isn't taken for 16 moves.
 * @param {{was: Person, now: Person}} pair
 */
export function alignSides({ was, now }) {
  const inPlace = (/** @type {Person} */ { joints }) =>
    joints.filter((joint, j) => !distance(joint, now.joints[j])).length;
  const aligned = Object.keys(skeleton.parts).reduce((best, part) => {
    const other = swapSides(best, part);
    return inPlace(other) > inPlace(best) ? other : best;
  }, was);
  return { was: aligned, now, swapped: aligned !== was };
}

/** @param {Joint} was @param {Joint} now */
export function hasMoved(was, now) {
  return now[2] !== ABSENT && distance(was, now) > 0.01;
}

/**
 * Such as "3 joints moved, 1 person added".
 * @param {Person[]} before @param {Person[]} after
 */
export function describeChanges(before, after) {
  const { pairs, added, removed } = compare(before, after);
  const aligned = pairs.map(alignSides);
  const joints = aligned.flatMap(({ was, now }) => now.joints.map((joint, j) => [was.joints[j], joint]));
  const boxes = pairs.filter(({ was, now }) => String([was.box, was.crowd]) !== String([now.box, now.crowd]));
  const changes = [
    `${count(aligned.filter(({ swapped }) => swapped).length, "swap")} of sides`,
    `${count(joints.filter(([was, now]) => hasMoved(was, now)).length, "joint")} moved`,
    `${count(joints.filter(([was, now]) => was[2] !== now[2]).length, "flag")} changed`,
    `${count(boxes.length, "box", "boxes")} changed`,
    `${count(added.length, "person", "people")} added`,
    `${count(removed.length, "person", "people")} removed`,
  ];
  return changes.filter((change) => !change.startsWith("0 ")).join(", ") || "nothing changed";
}
