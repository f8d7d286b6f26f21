/** @import {Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Scene} from "./scene.js" */
import { findPerson } from "../commands/finding.js";
import { toggleVisibility } from "../commands/joints.js";
import { contains, distance, whole } from "../pose/geometry.js";
import { OCCLUDED } from "../pose/skeleton.js";
import { begin } from "./gestures.js";
import { hitAt } from "./hit.js";

/** A hand that clicks moves the pointer this far without meaning to. */
export const CLICK_SLOP = 2;

/**
 * Turn the pointer's events on the stage into hovering, gestures and zoom.
 * @param {Editor} editor @param {HTMLElement} stage
 */
export function listenToPointer(editor, stage) {
  /** @type {Point} */
  let pressedAt = [0, 0];

  /** @param {MouseEvent} event @returns {Point} */
  function locate({ clientX, clientY }) {
    const { left, top } = stage.getBoundingClientRect();
    return (editor.pointer = [clientX - left, clientY - top]);
  }

  /** @param {MouseEvent} event */
  function track(event) {
    const [point, { gesture }] = [locate(event), editor];
    if (!gesture) editor.hover = hitAt(editor, point);
    else if ((gesture.hasMoved ||= distance(point, pressedAt) > CLICK_SLOP)) gesture.move(point);
    editor.update();
  }

  stage.onpointerdown = (event) => {
    if (!editor.current || !editor.canEdit) return;
    editor.settle();
    editor.say("");
    pressedAt = locate(event);
    if (event.button === 2 && !editor.guide) {
      editor.hover = hitAt(editor, pressedAt);
      if (editor.hover?.kind === "joint") toggleVisibility(editor, OCCLUDED);
      return;
    }
    stage.setPointerCapture(event.pointerId);
    editor.gesture = begin(editor, editor.current, pressedAt, event);
  };
  stage.onpointermove = track;
  stage.onpointerup = stage.onpointercancel = (event) => {
    if (!editor.gesture?.hasMoved) editor.gesture?.click?.();
    editor.settle();
    track(event);
  };
  stage.ondblclick = (event) => {
    const { current, view, guide, tool } = editor;
    const point = view.toFrame(locate(event));
    if (!current || current.frame.blind || !editor.canEdit || editor.overlayHidden || guide || tool !== "edit") return;
    const isTaken = ["joint", "edge"].includes(hitAt(editor, locate(event))?.kind ?? "");
    if (contains(whole(current.frame), point) && !isTaken) void findPerson(editor, point);
  };
  // A picker that kept the focus would take the keys.
  stage.onpointerenter = () => editor.root.focus();
  stage.onpointerleave = () => {
    [editor.pointer, editor.hover] = [null, null];
    editor.update();
  };
  stage.oncontextmenu = (event) => event.preventDefault();
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
    // A touchpad's pinch comes as small steps with Ctrl.
    const rate = event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002;
    editor.view.zoom(Math.exp(-pixels * rate), locate(event));
    track(event);
  });
}

/** The cursor that says what a press would do. @param {Scene} scene */
export function cursorOf({ gesture, guide, tool, isDrawing, hover }) {
  if (gesture?.placesJoint && gesture.hasMoved) return "none";
  if (guide || isDrawing) return "crosshair";
  if (hover?.kind === "edge") {
    const [first, second] = hover.sides;
    if (second === undefined) return first % 2 ? "ns-resize" : "ew-resize";
    return second === first + 1 ? "nwse-resize" : "nesw-resize";
  }
  if (hover?.kind === "joint") return "pointer";
  if (tool === "move" && hover) return hover.kind === "turn" ? "grab" : "move";
  return gesture?.hasMoved ? "grabbing" : "default";
}
