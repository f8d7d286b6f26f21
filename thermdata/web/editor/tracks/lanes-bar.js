// Under the timeline: a lane for each person, with their keyframes and doubtful stretches.

/** @import {Controls} from "../ui/controls.js" */
/** @import {Lane, Window} from "./lanes.js" */
import { selectPerson } from "../commands/people.js";
import { clamp } from "../pose/geometry.js";
import { COLOURS } from "../stage/figures.js";
import { AFTER_PAINT_MS, h } from "../ui/dom.js";
import { colourOf } from "./identity.js";

/** The least and the most pixels for a row of lanes. */
const [THINNEST, THICKEST] = [4, 11];
const MARKS = ["proposed", "doubtful", "accepted", "keyframe"];

/** @param {Controls} ui */
export function lanesBar(ui) {
  const { editor } = ui;
  const [canvas, cursor, tip] = [h("canvas"), h("div", "cursor"), h("div", { className: "tip", hidden: true })];
  const element = h("div", { className: "lanes", role: "img", ariaLabel: "People through time" }, canvas, cursor, tip);
  /** @type {Lane[][]} */
  let rows = [];
  let [width, height] = [0, 0];
  const rowHeight = () => Math.min(Math.floor(height / rows.length), THICKEST);
  const observer = new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    editor.update();
  });
  observer.observe(element);
  editor.signal.addEventListener("abort", () => observer.disconnect());
  ui.watch(
    () => [editor.lanes.window, editor.selected?.track, width, height],
    (window, selected) =>
      setTimeout(() => {
        rows = packed(window?.lanes ?? [], selected, Math.floor(height / THINNEST));
        Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
        if (window) paint(canvas, window, rows, rowHeight(), selected);
        element.dataset.tracks = String(rows.flat().map(({ name }) => name));
      }, AFTER_PAINT_MS),
  );
  ui.watch(
    () => [editor.lanes.window, editor.current?.frame.position],
    (window, position = -1) => {
      cursor.hidden = !window?.lanes.length || position < window.first || position > window.last;
      if (window) cursor.style.left = `${(100 * (position - window.first + 0.5)) / (window.last - window.first + 1)}%`;
    },
  );

  /** @param {MouseEvent} event */
  function under({ offsetX, offsetY }) {
    const { window } = editor.lanes;
    if (!window) return null;
    const position = window.first + Math.floor((offsetX / width) * (window.last - window.first + 1));
    const lane = rows[Math.floor(offsetY / rowHeight())]?.find(({ positions }) => positions.includes(position));
    return lane ? { lane, position } : null;
  }
  element.onpointermove = (event) => {
    const found = under(event);
    tip.hidden = !found;
    if (!found) return;
    const { lane, position } = found;
    tip.textContent = `Person ${lane.name} · ${MARKS[lane.marks[lane.positions.indexOf(position)]]}`;
    tip.style.left = `${clamp(event.offsetX, 60, width - 60)}px`;
  };
  element.onpointerleave = () => (tip.hidden = true);
  element.onclick = async (event) => {
    const found = under(event);
    const id = found && editor.route.timeline?.rows[found.position]?.[0];
    if (!found || !id) return;
    if (event.shiftKey) editor.anchor ??= editor.current?.frame.id ?? null;
    await editor.route.jump(id);
    const place = editor.people.findIndex(({ track }) => track === found.lane.track);
    if (place >= 0) selectPerson(editor, place);
    editor.update();
  };
  return element;
}

/**
 * Each lane in the first row that has room. In a crowd, some are left out, but never the selected one.
 * @param {Lane[]} lanes @param {number | undefined} selected @param {number} most
 */
function packed(lanes, selected, most) {
  /** @type {Lane[][]} */
  const rows = [];
  for (const lane of lanes) {
    const free = rows.find((row) => Number(row.at(-1)?.positions.at(-1)) + 1 < lane.positions[0]);
    if (free) free.push(lane);
    else rows.push([lane]);
  }
  const own = rows.findIndex((row) => row.some(({ track }) => track === selected));
  return own < most ? rows.slice(0, most) : [...rows.slice(0, most - 1), rows[own]];
}

/**
 * @param {HTMLCanvasElement} canvas @param {Window} window @param {Lane[][]} rows @param {number} tall
 * @param {number | undefined} selected
 */
function paint(canvas, window, rows, tall, selected) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const step = canvas.width / devicePixelRatio / (window.last - window.first + 1);
  const thick = Math.round(0.6 * tall);
  rows.forEach((row, place) => {
    const middle = (place + 0.5) * tall;
    for (const { track, positions, marks } of row) {
      positions.forEach((position, at) => {
        const [left, right] = [0, 1].map((end) => Math.round((position - window.first + end) * step));
        const mark = MARKS[marks[at]];
        pen.globalAlpha = (mark === "proposed" || mark === "doubtful" ? 0.7 : 1) * (track === selected ? 1 : 0.7);
        pen.fillStyle = colourOf(track);
        pen.fillRect(left, middle - thick / 2, right - left, thick);
        pen.globalAlpha = track === selected ? 1 : 0.7;
        pen.fillStyle = mark === "doubtful" ? COLOURS.doubt : COLOURS.light;
        if (mark === "doubtful") pen.fillRect(left, middle + thick / 2, right - left, 1);
        if (mark === "keyframe") diamond(pen, (left + right) / 2, middle, Math.min(tall / 2, 4.5));
      });
    }
  });
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} reach */
function diamond(pen, x, y, reach) {
  const path = new Path2D(`M${x - reach} ${y}l${reach} ${-reach}l${reach} ${reach}l${-reach} ${reach}z`);
  pen.strokeStyle = COLOURS.dark;
  pen.stroke(path);
  pen.fill(path);
}
