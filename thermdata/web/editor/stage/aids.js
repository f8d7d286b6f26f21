// What is drawn over the people to help the hand: highlights, names, handles and the loupe.

/** @import {Point} from "../types.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Pen} from "./figures.js" */
import { centre, clamp } from "../pose/geometry.js";
import { isPlaced, labelled } from "../pose/person.js";
import { jointName, partOf, sideOf } from "../pose/skeleton.js";
import { capital } from "../words.js";
import { COLOURS, line, markerRadius, ring, tag } from "./figures.js";
import { jointsAt, turnHandle } from "./hit.js";

const LOUPE_RADIUS = 70;
const LOUPE_ZOOM = 3;
const FLAGS = [" · absent", " · occluded", ""];

/** @param {Pen} pen @param {Scene} editor @param {CanvasImageSource} picture */
export function drawAids(pen, editor, picture) {
  const { view, selected, joint, hover, pointer, guide, gesture } = editor;
  if (editor.tool === "move" && selected && labelled(selected).length)
    drawTurnHandle(pen, view.boxOnStage(selected.box));
  if (gesture?.placesJoint && (gesture.hasMoved || guide) && selected && joint !== null) {
    return drawLoupe(pen, editor, picture, view.toStage(selected.joints[joint]), joint);
  }
  if (guide) return pointer && drawName(pen, editor, capital(jointName(guide.joint)), pointer);
  if (joint !== null) drawHighlight(pen, editor, editor.person, joint, hover?.kind !== "joint");
  if (hover?.kind === "joint") drawHighlight(pen, editor, hover.person, hover.joint, true);
  if (hover?.kind === "limb" && pointer) drawName(pen, editor, `Z swaps the ${partOf(hover.joint)}`, pointer);
}

/** @param {Pen} pen @param {Scene} editor @param {number} person @param {number} joint @param {boolean} named */
function drawHighlight(pen, editor, person, joint, named) {
  const own = editor.people.at(person);
  if (!own || own.crowd || !isPlaced(own.joints[joint])) return;
  const marker = editor.view.markerOf(own.joints[joint]);
  ring(pen, marker, markerRadius(editor.view, own) + 5, COLOURS.light, 1.25);
  if (!named) return;
  const others = editor.hover?.kind === "joint" && editor.pointer ? jointsAt(editor, editor.pointer).length - 1 : 0;
  const doubt = editor.current?.isDoubtful(own.joints[joint]) ? " · doubtful" : "";
  const flag = editor.current?.isEstimated(own, joint)
    ? " · occluded, the model estimates"
    : FLAGS[own.joints[joint][2]];
  const name = capital(jointName(joint)) + flag + doubt;
  drawName(pen, editor, others > 0 ? `${name} · click for ${others} more` : name, marker);
}

/** @param {Pen} pen @param {Scene} editor @param {string} text @param {Point} point */
function drawName(pen, { view }, text, [x, y]) {
  const width = pen.measureText(text).width + 8;
  const left = x + 18 + width > view.stage.width ? x - 18 - width : x + 18;
  tag(pen, text, [left, clamp(y - 26, 0, view.stage.height - 16)], "#0b0d10e0", COLOURS.light);
}

/** @param {Pen} pen @param {import("../types.js").Box} box */
function drawTurnHandle(pen, box) {
  const handle = turnHandle(box);
  pen.lineWidth = 1;
  line(pen, [centre(box)[0], clamp(handle[1], box[1], box[3])], handle, COLOURS.light, [2, 2]);
  ring(pen, handle, 5, COLOURS.light, 2);
}

/**
 * The bare picture, magnified, beside the joint.
 * @param {Pen} pen @param {Scene} editor @param {CanvasImageSource} picture @param {Point} point @param {number} joint
 */
function drawLoupe(pen, { view, selected }, picture, point, joint) {
  const [left, , right] = selected ? view.boxOnStage(selected.box) : [0, 0, 0, 0];
  const gap = LOUPE_RADIUS + 24;
  // Clear of the person if there is room, else clear of the joint.
  const places = [Math.max(right, point[0]) + gap, Math.min(left, point[0]) - gap, point[0] + gap + 16];
  const x = places.find((x) => x > LOUPE_RADIUS && x < view.stage.width - LOUPE_RADIUS) ?? point[0] - gap - 16;
  const y = clamp(point[1], LOUPE_RADIUS + 4, view.stage.height - LOUPE_RADIUS - 26);
  const scale = Math.max(Math.min(view.scale * LOUPE_ZOOM, 10), view.scale * 1.5);
  const [frameX, frameY] = view.toFrame(point);
  pen.save();
  pen.beginPath();
  pen.arc(x, y, LOUPE_RADIUS, 0, 2 * Math.PI);
  pen.fillStyle = COLOURS.dark;
  pen.fill();
  pen.clip();
  pen.drawImage(picture, x - frameX * scale, y - frameY * scale, view.frame.width * scale, view.frame.height * scale);
  pen.restore();
  const colour = COLOURS[sideOf(joint)];
  for (const ink of [COLOURS.dark, colour]) {
    pen.lineWidth = ink === colour ? 1.5 : 3;
    for (const sign of [-1, 1]) {
      line(pen, [x + 4 * sign, y], [x + 14 * sign, y], ink, []);
      line(pen, [x, y + 4 * sign], [x, y + 14 * sign], ink, []);
    }
  }
  ring(pen, [x, y], LOUPE_RADIUS, colour, 2);
  const name = capital(jointName(joint));
  tag(pen, name, [x - pen.measureText(name).width / 2 - 4, y + LOUPE_RADIUS + 6], "#0b0d10e0", COLOURS.light);
}
