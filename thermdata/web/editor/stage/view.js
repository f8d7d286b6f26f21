/** @import {Box, Person, Point} from "../types.js" */
/** @import {Size, XY} from "../pose/geometry.js" */
import { centre, clamp, clip, contains, corners, whole } from "../pose/geometry.js";

/** Room round the frame, where joints that lie outside it are shown. */
export const RIM = 12;
const MOST_SCALE = 40;

/** Which part of the frame the stage shows. A frame's point p is at p × scale + (x, y), in CSS pixels. */
export class View {
  scale = 1;
  x = 0;
  y = 0;
  isWhole = true;
  /** @type {Size} */
  stage = { width: 1, height: 1 };
  /** @type {Size} */
  frame = { width: 1, height: 1 };

  /** @param {XY} point @returns {Point} */
  toStage([x, y]) {
    return [x * this.scale + this.x, y * this.scale + this.y];
  }

  /** @param {XY} point @returns {Point} */
  toFrame([x, y]) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  /** @param {Box} box @returns {Box} */
  boxOnStage(box) {
    return /** @type {Box} */ (corners(box).flatMap((corner) => this.toStage(corner)));
  }

  /**
   * Where a joint is drawn: one that lies outside the frame waits on its rim, within reach.
   * @param {XY} joint @returns {Point}
   */
  markerOf(joint) {
    const [x, y] = this.toStage(joint);
    const [left, top, right, bottom] = this.boxOnStage(whole(this.frame));
    return [clamp(x, left - RIM / 2, right + RIM / 2), clamp(y, top - RIM / 2, bottom + RIM / 2)];
  }

  /** @param {XY} point */
  shows(point) {
    return contains(whole(this.stage), this.toStage(point));
  }

  /** @param {Size} stage */
  resize(stage) {
    const middle = this.toFrame(centre(whole(this.stage)));
    this.stage = stage;
    if (this.isWhole) this.showWhole();
    else this.centreOn(middle);
  }

  /**
   * Keep the zoom for a new frame only if it hides none of these people.
   * @param {Size} frame @param {Person[]} people
   */
  follow({ width, height }, people) {
    const sameSize = width === this.frame.width && height === this.frame.height;
    this.frame = { width, height };
    const inView = people.every(({ box }) => corners(clip(box, this.frame)).every((corner) => this.shows(corner)));
    if (!sameSize || !people.length || !inView) this.showWhole();
  }

  showWhole() {
    this.scale = this.#scaleFor(whole(this.frame), RIM);
    this.centreOn(centre(whole(this.frame)));
    this.isWhole = true;
  }

  /** @param {Box} box */
  fit(box) {
    const margin = 0.12 * Math.min(this.stage.width, this.stage.height);
    this.scale = clamp(this.#scaleFor(box, margin), this.#scaleFor(whole(this.frame), RIM), MOST_SCALE / 4);
    this.centreOn(centre(box));
  }

  /** @param {XY} point */
  centreOn([x, y]) {
    this.panTo([this.stage.width / 2 - x * this.scale, this.stage.height / 2 - y * this.scale]);
  }

  /** The frame can't be pushed past the middle of the stage, where it would get lost. @param {XY} offset */
  panTo([x, y]) {
    const [midX, midY] = centre(whole(this.stage));
    this.x = clamp(x, midX - this.frame.width * this.scale, midX);
    this.y = clamp(y, midY - this.frame.height * this.scale, midY);
    this.isWhole = false;
  }

  /**
   * Zoom about a point of the stage.
   * @param {number} factor @param {XY} [about]
   */
  zoom(factor, about = centre(whole(this.stage))) {
    const [x, y] = this.toFrame(about);
    this.scale = Math.min(this.scale * factor, MOST_SCALE);
    if (this.scale <= this.#scaleFor(whole(this.frame), RIM) * 1.001) this.showWhole();
    else this.panTo([about[0] - x * this.scale, about[1] - y * this.scale]);
  }

  /** @param {Box} box @param {number} margin */
  #scaleFor([left, top, right, bottom], margin) {
    const room = (/** @type {number} */ length) => Math.max(length - 2 * margin, 1);
    return Math.min(room(this.stage.width) / (right - left), room(this.stage.height) / (bottom - top));
  }
}
