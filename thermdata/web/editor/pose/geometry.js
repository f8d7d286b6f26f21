/** @import {Box, Point} from "../types.js" */
/** @typedef {readonly number[]} XY Anything that begins with x and y. */
/** @typedef {{width: number, height: number}} Size */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {XY} a @param {XY} b */
export function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** @param {XY} point @param {XY} a @param {XY} b */
export function distanceToSegment(point, a, b) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  const along = clamp(((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return distance(point, [a[0] + along * dx, a[1] + along * dy]);
}

/** @param {XY[]} points @returns {Box} */
export function bounds(points) {
  const [xs, ys] = [points.map((point) => point[0]), points.map((point) => point[1])];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/**
 * The top left and the bottom right.
 * @param {Box} box @returns {Point[]}
 */
export function corners([left, top, right, bottom]) {
  return [
    [left, top],
    [right, bottom],
  ];
}

/** @param {Box} box @returns {Point} */
export function centre([left, top, right, bottom]) {
  return [(left + right) / 2, (top + bottom) / 2];
}

/** @param {Box} box */
export function longSide([left, top, right, bottom]) {
  return Math.max(right - left, bottom - top);
}

/** @param {Box} box */
export function area([left, top, right, bottom]) {
  return Math.max(right - left, 0) * Math.max(bottom - top, 0);
}

/**
 * Intersection over union.
 * @param {Box} a @param {Box} b
 */
export function overlap(a, b) {
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared && shared / (area(a) + area(b) - shared);
}

/** @param {Box} box @param {XY} point */
export function contains([left, top, right, bottom], [x, y], margin = 0) {
  return x >= left - margin && x <= right + margin && y >= top - margin && y <= bottom + margin;
}

/** @param {Size} size @returns {Box} */
export function whole({ width, height }) {
  return [0, 0, width, height];
}

/**
 * The part of a box that lies in the frame.
 * @param {Box} box @param {Size} size
 */
export function clip(box, { width, height }) {
  return /** @type {Box} */ (box.map((edge, side) => clamp(edge, 0, side % 2 ? height : width)));
}
