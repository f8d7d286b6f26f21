// Drawing people. Left joints are round and right ones square; occluded ones are hollow, with dashed limbs.
// Where only the model estimates that they are occluded, their outline is dotted.

/** @import {Box, Joint, Person, Point} from "../types.js" */
/** @import {Side} from "../pose/skeleton.js" */
/** @import {View} from "./view.js" */
import { centre, clamp, longSide } from "../pose/geometry.js";
import { isPlaced, labelled } from "../pose/person.js";
import { alignSides, compare, hasMoved } from "../pose/proposal.js";
import { ABSENT, OCCLUDED, sideOf, skeleton } from "../pose/skeleton.js";
import { colourOf } from "../tracks/identity.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {"selected" | "growing" | "hovered" | "other"} Standing */
/** @typedef {{standing: Standing, isDoubtful: (joint: Joint) => boolean, isEstimated?: (joint: number) => boolean}} Look */

export const COLOURS = {
  left: "#2fd0ff",
  right: "#ff5c9e",
  middle: "#9be564",
  doubt: "#ffd23f",
  change: "#ff9f43",
  light: "#ffffff",
  dark: "#0b0d10",
};
export const FONT = '600 12px "Source Sans", system-ui, sans-serif';

/**
 * @param {Pen} pen @param {View} view @param {Person} person
 * @param {{name: string} & Look} options
 */
export function drawPerson(pen, view, person, { name, ...look }) {
  // While a new person's joints are placed, the box says nothing of their size and would be in the way.
  if (look.standing !== "growing") drawBox(pen, view.boxOnStage(person.box), person, name, look.standing);
  drawSkeleton(pen, view, person, look);
}

/** @param {Pen} pen @param {View} view @param {Person} person @param {Look} look */
export function drawSkeleton(pen, view, person, { standing, isDoubtful, isEstimated }) {
  if (person.crowd) return;
  const selected = standing === "selected" || standing === "growing";
  const radius = Math.max(markerRadius(view, person), standing === "growing" ? 2.5 : 0) * (selected ? 1 : 0.8);
  const markers = person.joints.map((joint) => view.markerOf(joint));
  const width = clamp(radius / 2.2, 1, 2);
  for (const [a, b] of skeleton.limbs) {
    const least = Math.min(person.joints[a][2], person.joints[b][2]);
    if (least === ABSENT) continue;
    const dash = least === OCCLUDED ? [3, 4] : [];
    // Without a dark edge, a limb is lost on a white-hot body.
    pen.lineWidth = width + 1.5;
    if (radius > 2) line(pen, markers[a], markers[b], "#0b0d1070", dash);
    pen.lineWidth = width;
    line(pen, markers[a], markers[b], COLOURS[sideOf(a, b)], dash);
  }
  person.joints.forEach((joint, j) => {
    const size = skeleton.parts.head.includes(j) ? 0.7 * radius : radius;
    if (isDoubtful(joint)) drawDoubt(pen, markers[j], size + (selected && radius > 2.5 ? 2.25 : 1));
    if (joint[2] !== ABSENT) drawJoint(pen, markers[j], size, sideOf(j), joint[2] === OCCLUDED, isEstimated?.(j));
    else if (selected && isPlaced(joint)) drawAbsent(pen, markers[j], Math.max(size, 2.5), sideOf(j));
  });
  if (selected && radius > 2.5) drawSideLetters(pen, person, markers, view.toStage(centre(person.box))[0]);
}

/**
 * Markers shrink with the person, so that a small one stays visible beneath them.
 * @param {View} view @param {Person} person
 */
export function markerRadius(view, person) {
  return clamp((longSide(person.box) * view.scale) / 65, 1.5, 4.5);
}

/**
 * Where each joint was before, and who was removed or added.
 * @param {Pen} pen @param {View} view @param {Person[]} before @param {Person[]} after
 */
export function drawChanges(pen, view, before, after) {
  const { pairs, removed, added } = compare(before, after);
  pen.lineWidth = 1.5;
  for (const { was, now, swapped } of pairs.map(alignSides)) {
    const [left, , , bottom] = view.boxOnStage(now.box);
    if (swapped) tag(pen, "sides swapped", [left, bottom + 4], COLOURS.change, COLOURS.dark);
    if (String(was.box) !== String(now.box)) outline(pen, view.boxOnStage(was.box), COLOURS.change, [2, 4]);
    was.joints.forEach((joint, j) => {
      const [from, to] = [view.markerOf(joint), view.markerOf(now.joints[j])];
      if (hasMoved(joint, now.joints[j])) {
        line(pen, from, to, COLOURS.change, []);
        ring(pen, from, 2, COLOURS.change, 1.5);
      }
      if (joint[2] !== now.joints[j][2]) ring(pen, now.joints[j][2] ? to : from, 6, COLOURS.change, 1.5);
    });
  }
  for (const person of [...removed, ...added]) {
    const box = view.boxOnStage(person.box);
    if (removed.includes(person)) outline(pen, box, COLOURS.change, [2, 4]);
    tag(pen, removed.includes(person) ? "removed" : "added", [box[0], box[3] + 4], COLOURS.change, COLOURS.dark);
  }
}

/** @param {Pen} pen @param {Point} point @param {number} radius @param {string} colour @param {number} width */
export function ring(pen, [x, y], radius, colour, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.strokeStyle = COLOURS.dark;
  pen.lineWidth = width + 1;
  pen.stroke();
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/** @param {Pen} pen @param {Point} from @param {Point} to @param {string} colour @param {number[]} dash */
export function line(pen, from, to, colour, dash) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.strokeStyle = colour;
  pen.setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * Text on a plate, from its top left corner.
 * @param {Pen} pen @param {string} text @param {Point} corner @param {string} plate @param {string} ink
 */
export function tag(pen, text, [x, y], plate, ink) {
  pen.fillStyle = plate;
  pen.fillRect(Math.round(x), Math.round(y), Math.ceil(pen.measureText(text).width) + 8, 16);
  pen.fillStyle = ink;
  pen.fillText(text, Math.round(x) + 4, Math.round(y) + 12);
}

/** @param {Pen} pen @param {Box} box @param {Person} person @param {string} name @param {Standing} standing */
function drawBox(pen, box, person, name, standing) {
  const selected = standing === "selected";
  const [left, top, right, bottom] = box;
  if (person.crowd) {
    pen.fillStyle = "#9b8cff30";
    pen.fillRect(left, top, right - left, bottom - top);
  }
  pen.lineWidth = 1;
  outline(pen, [left - 1, top - 1, right + 1, bottom + 1], selected ? "#000000a0" : "#00000050", []);
  outline(pen, box, colourOf(person.track) + (standing === "other" ? "90" : ""), person.crowd ? [6, 4] : []);
  const kind = person.crowd ? " · crowd" : labelled(person).length ? "" : " · box only";
  const [plate, ink] = selected ? [colourOf(person.track), COLOURS.dark] : ["#0b0d10b0", colourOf(person.track)];
  tag(pen, `${name}${kind}`, [left - 1, top >= 17 ? top - 17 : top], plate, ink);
  for (const x of selected ? [left, right] : []) {
    for (const y of [top, bottom]) {
      pen.fillStyle = COLOURS.dark;
      pen.fillRect(Math.round(x) - 3, Math.round(y) - 3, 7, 7);
      pen.fillStyle = COLOURS.light;
      pen.fillRect(Math.round(x) - 2, Math.round(y) - 2, 5, 5);
    }
  }
}

/** @param {Pen} pen @param {Box} box @param {string} colour @param {number[]} dash */
export function outline(pen, box, colour, dash) {
  const [left, top, right, bottom] = box.map((edge) => Math.round(edge) + 0.5);
  pen.strokeStyle = colour;
  pen.setLineDash(dash);
  pen.strokeRect(left, top, right - left, bottom - top);
  pen.setLineDash([]);
}

/** @param {Pen} pen @param {Point} point @param {number} radius @param {Side} side @param {boolean} hollow */
function drawJoint(pen, [x, y], radius, side, hollow, dotted = false) {
  pen.beginPath();
  if (side === "right") pen.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
  else pen.arc(x, y, radius, 0, 2 * Math.PI);
  [pen.fillStyle, pen.strokeStyle] = hollow ? [COLOURS.dark, COLOURS[side]] : [COLOURS[side], COLOURS.dark];
  pen.lineWidth = hollow ? 1.5 : radius > 2 ? 1 : 0.5;
  pen.fill();
  pen.setLineDash(dotted ? [2, 2] : []);
  pen.stroke();
  pen.setLineDash([]);
}

/** @param {Pen} pen @param {Point} point @param {number} radius */
function drawDoubt(pen, point, radius) {
  ring(pen, point, radius, COLOURS.doubt, radius > 5 ? 1.5 : 1);
}

/** @param {Pen} pen @param {Point} point @param {number} reach @param {Side} side */
function drawAbsent(pen, [x, y], reach, side) {
  pen.lineWidth = 1.25;
  line(pen, [x - reach, y - reach], [x + reach, y + reach], COLOURS[side], []);
  line(pen, [x - reach, y + reach], [x + reach, y - reach], COLOURS[side], []);
}

/**
 * L and R beside the shoulders and the ankles.
 * @param {Pen} pen @param {Person} person @param {Point[]} markers @param {number} middle
 */
function drawSideLetters(pen, person, markers, middle) {
  pen.lineWidth = 3;
  pen.strokeStyle = COLOURS.dark;
  skeleton.joints.forEach((name, joint) => {
    if (!/shoulder|ankle/.test(name) || person.joints[joint][2] === ABSENT) return;
    const [[x, y], other] = [markers[joint], skeleton.mirror[joint]];
    const beside = x + (x < (person.joints[other][2] ? markers[other][0] : middle) ? -17 : 10);
    pen.fillStyle = COLOURS[sideOf(joint)];
    pen.strokeText(name[0].toUpperCase(), beside, y);
    pen.fillText(name[0].toUpperCase(), beside, y);
  });
}
