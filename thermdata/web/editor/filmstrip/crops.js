// Laying the cells out, and choosing the part of each frame that they show.

/** @import {Box, Person} from "../types.js" */
/** @import {Size} from "../pose/geometry.js" */
/** @import {View} from "../stage/view.js" */
/** @import {Cell} from "./cell.js" */
import { bounds, centre, clip, corners } from "../pose/geometry.js";
import { labelled } from "../pose/person.js";

/** Round the person, in CSS pixels. */
const MARGIN = 4;
/** A share of the person's size that is shown too, so that a box which cuts them off is noticed. */
const BEYOND = 0.1;
export const CAPTION = 20;
const MOST_SCALE = 5;

/**
 * The number of columns with which things of this size come out largest.
 * @param {number} count @param {Size} room @param {Size} thing
 */
export function columnsFor(count, room, thing) {
  const scale = (/** @type {number} */ columns) =>
    Math.min(
      (room.width / columns - 4 * MARGIN) / thing.width,
      (room.height / Math.ceil(count / columns) - 4 * MARGIN - CAPTION) / thing.height,
    );
  const rows = Array.from({ length: Math.min(count, 4) }, (_, less) => Math.ceil(count / (less + 1)));
  return rows.reduce((best, columns) => (scale(columns) > scale(best) ? columns : best), rows[0] ?? 1);
}

/** All that is drawn of a person. @param {Person} person @param {Size} frame @returns {Box} */
export function reachOf(person, frame) {
  return clip(bounds([...corners(person.box), ...labelled(person)]), frame);
}

/**
 * For each cell, the box to show: round the person, or where they were last. It is as large as in the cells beside it,
 * so that the person keeps their size from one to the next.
 * @param {Cell[]} cells @returns {Box[]}
 */
export function cropsOf(cells) {
  const known = cells.flatMap(({ pose, frame }, place) => (pose ? [{ place, box: reachOf(pose, frame) }] : []));
  return cells.map(({ frame }, place) => {
    const near = known.toSorted((a, b) => Math.abs(a.place - place) - Math.abs(b.place - place)).slice(0, 5);
    if (!near.length) return [0, 0, frame.width, frame.height];
    const [x, y] = centre(near[0].box);
    const [across, down] = [0, 1].map((axis) => Math.max(...near.map(({ box }) => box[axis + 2] - box[axis])) / 2);
    const room = BEYOND * Math.max(across, down);
    return [x - across - room, y - down - room, x + across + room, y + down + room];
  });
}

/** Make a view show a part of the frame in a part of the stage. @param {View} view @param {Box} crop @param {Box} area */
export function aim(view, crop, area, margin = MARGIN) {
  view.scale = scaleFor(crop, area, margin);
  [view.x, view.y] = [0, 1].map((axis) => centre(area)[axis] - centre(crop)[axis] * view.scale);
}

/** @param {Box} crop @param {Box} area */
export function scaleFor(crop, area, margin = MARGIN) {
  const room = (/** @type {number} */ axis) => Math.max(area[axis + 2] - area[axis] - 2 * margin, 1);
  return Math.min(room(0) / (crop[2] - crop[0]), room(1) / (crop[3] - crop[1]), MOST_SCALE);
}
