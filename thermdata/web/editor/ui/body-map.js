/** @import {Controls} from "./controls.js" */
import { selectJoint } from "../commands/joints.js";
import { isPlaced } from "../pose/person.js";
import { jointName, sideOf, skeleton } from "../pose/skeleton.js";
import { Guide } from "../state/guide.js";
import { capital } from "../words.js";
import { svg } from "./dom.js";

/** Where the left side's joints are drawn on a figure that faces the viewer. @type {Record<string, number[]>} */
const LAYOUT = {
  nose: [0, 27],
  eye: [9, 12],
  ear: [23, 21],
  shoulder: [23, 50],
  elbow: [38, 77],
  wrist: [46, 105],
  hip: [14, 106],
  knee: [17, 140],
  ankle: [19, 173],
};
const FLAGS = ["absent", "occluded", "visible"];

/**
 * A figure that shows each joint's flag, and reaches any joint however hidden it is on the stage.
 * @param {Controls} ui
 */
export function bodyMap(ui) {
  const places = skeleton.joints.map((name, joint) => {
    const [x, y] = LAYOUT[name.replace(/.*_/, "")];
    return [sideOf(joint) === "right" ? -x : x, y];
  });
  const limbs = skeleton.limbs.map(([a, b]) => svg("path", { class: sideOf(a, b), d: `M${places[a]}L${places[b]}` }));
  const letters = [
    svg("text", { class: "right", x: -46, y: 54 }, "R"),
    svg("text", { class: "left", x: 46, y: 54 }, "L"),
  ];
  const markers = places.map((place, joint) => marker(ui, joint, place));
  return svg("svg", { class: "body-map", viewBox: "-58 0 116 185" }, ...limbs, ...letters, ...markers);
}

/** @param {Controls} ui @param {number} joint @param {number[]} place */
function marker(ui, joint, place) {
  const { editor } = ui;
  const side = sideOf(joint);
  const group = svg(
    "g",
    { transform: `translate(${place})`, "data-joint": skeleton.joints[joint] },
    svg("title", {}, capital(jointName(joint))),
    svg("circle", { class: "halo", r: 8.5 }),
    side === "right"
      ? svg("rect", { class: "dot", x: -4, y: -4, width: 8, height: 8 })
      : svg("circle", { class: "dot", r: 4.5 }),
  );
  group.onclick = ui.action(() => {
    const { selected, person } = editor;
    if (!selected || selected.crowd) return;
    selectJoint(editor, person, joint);
    if (!isPlaced(selected.joints[joint])) editor.guide = new Guide(editor, person, [joint]);
  });
  ui.watch(
    () => {
      const { guide, selected, current, target } = editor;
      const own = guide?.person === null || selected?.crowd ? undefined : selected?.joints[joint];
      const doubtful = own && current?.isDoubtful(own);
      const isTarget = guide ? guide.joint === joint : target.person === editor.person && target.joint === joint;
      return [[side, FLAGS[own?.[2] ?? 0], doubtful && "doubtful", isTarget && "current"].filter(Boolean).join(" ")];
    },
    (classes) => group.setAttribute("class", classes),
  );
  return group;
}
