/** @import {Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Cell} from "./cell.js" */
/** @import {Filmstrip} from "./filmstrip.js" */
import { run } from "../commands/index.js";
import { area, centre, contains, distance, whole } from "../pose/geometry.js";
import { transform } from "../pose/person.js";
import { beginEdit } from "../stage/gestures.js";
import { hitAt } from "../stage/hit.js";
import { CLICK_SLOP } from "../stage/pointer.js";
import { FILMSTRIP } from "./commands.js";

/** The neighbours follow a drag once it pauses for this long. Any sooner, and it would stutter on a small computer. */
const REST_MS = 60;

/**
 * Turn the pointer's events on the sheet into hovering and gestures in its cells.
 * @param {Editor} editor @param {HTMLElement} sheet @param {(point: Point) => Cell | null} cellAt
 */
export function listenToPointer(editor, sheet, cellAt) {
  /** @type {Point} */
  let pressedAt = [0, 0];
  let restTimer = 0;

  /** @param {MouseEvent} event */
  function track({ clientX, clientY }) {
    const [strip, { left, top }] = [editor.filmstrip, sheet.getBoundingClientRect()];
    /** @type {Point} */
    const point = [clientX - left, clientY - top];
    const gesture = strip?.active?.gesture;
    if (strip && !gesture) {
      const cell = (strip.active = strip.playing ? null : cellAt(point));
      if (cell) [cell.pointer, cell.hover] = [point, strip.filler && !strip.overlayHidden ? hitAt(cell, point) : null];
    } else if (gesture && (gesture.hasMoved ||= distance(point, pressedAt) > CLICK_SLOP)) {
      gesture.move(point);
      clearTimeout(restTimer);
      restTimer = setTimeout(() => strip.active?.gesture && strip.refill(), REST_MS);
    }
    editor.update();
    return { strip, cell: strip?.active, point };
  }

  sheet.onpointermove = track;
  sheet.onpointerdown = (event) => {
    editor.filmstrip?.settle();
    const { strip, cell, point } = track(event);
    if (!strip || !cell || strip.isLoading) return;
    editor.say("");
    if (!strip.filler) {
      const person = personAt(cell, point);
      return person && strip.follow(cell, person);
    }
    if (event.button === 2) return cell.hover?.kind === "joint" && run(editor, FILMSTRIP.stripOccluded);
    if (!cell.hover || event.button) return;
    pressedAt = point;
    sheet.setPointerCapture(event.pointerId);
    cell.gesture = beginEdit(cell, cell, point, cell.hover, event.shiftKey);
  };
  sheet.onpointerup = sheet.onpointercancel = (event) => {
    const cell = editor.filmstrip?.active;
    if (!cell?.gesture) return;
    if (!cell.gesture.hasMoved) cell.gesture.click?.();
    // A second click on a stack of joints selects the one beneath, for the next drag.
    const joint = cell.gesture.hasMoved ? null : cell.joint;
    editor.filmstrip?.settle();
    cell.joint = joint;
    track(event);
  };
  sheet.ondblclick = (event) => {
    const { strip, cell, point } = track(event);
    const place = cell?.view.toFrame(point);
    if (!strip || !cell || !place || !contains(whole(cell.frame), place)) return;
    const add = () => (strip.filler ? cell.pose || bring(strip, cell, place) : strip.find(cell, place));
    void run(editor, { label: "", needs: "nothing", run: add });
  };
  sheet.onpointerleave = () => {
    if (editor.filmstrip && !editor.filmstrip.active?.gesture) editor.filmstrip.active = null;
    editor.update();
  };
  sheet.oncontextmenu = (event) => event.preventDefault();
}

/** In a whole frame, the smallest person under the pointer. @param {Cell} cell @param {Point} point */
export function personAt({ frame, view }, point) {
  const under = frame.people.filter(({ box }) => contains(box, view.toFrame(point)));
  return under.sort((a, b) => area(a.box) - area(b.box)).at(0);
}

/** Copy the person from the nearest cell that has them. @param {Filmstrip} strip @param {Cell} cell @param {Point} place */
function bring(strip, cell, [x, y]) {
  const { cells } = strip;
  const away = (/** @type {Cell} */ other) => Math.abs(cells.indexOf(other) - cells.indexOf(cell));
  const pose = cells.toSorted((a, b) => away(a) - away(b)).find((other) => other.pose)?.pose;
  if (!pose) return;
  const [fromX, fromY] = centre(pose.box);
  const moved = transform(pose, { shift: [x - fromX, y - fromY] }, cell.frame);
  strip.change([[cell, { ...moved, origin: "propagated", touched: [], accepted: false }]]);
}
