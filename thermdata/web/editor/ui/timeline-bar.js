// The bar below the stage: each frame of the recording, with its state and activity.

/** @import {Row, Timeline} from "../sync/timeline.js" */
/** @import {Controls} from "./controls.js" */
import { clamp } from "../pose/geometry.js";
import { lanesBar } from "../tracks/lanes-bar.js";
import { REPEAT_NAMES, STATE_NAMES } from "../words.js";
import { AFTER_PAINT_MS, h } from "./dom.js";

/** Where many frames share a pixel, it takes the last of these that any of them has. */
const URGENCY = ["excluded", "repeat", "approved", "done", "blind", "unlabelled", "draft", "sent_back"];
const ACTIVITY_COLOURS = ["#c9a0ff", "#f2d388", "#7fd6d0", "#ff9db8", "#a5c4ff", "#d2e58a"];

/** @param {Controls} ui */
export function timelineBar(ui) {
  const { editor } = ui;
  const { route } = editor;
  const position = ui.text(h("span", "position"), () => {
    const { timeline } = route;
    if (!editor.current || !timeline?.rows.length) return "";
    return [timeline.place(editor.current.frame.id) + 1, timeline.rows.length]
      .map((n) => n.toLocaleString("en"))
      .join(" / ");
  });
  const bars = h("div", "bars", track(ui), lanesBar(ui));
  return h("footer", "timeline-bar", ui.button("back", "icon"), bars, ui.button("forward", "icon"), position);
}

/** @param {Controls} ui */
function track(ui) {
  const { editor } = ui;
  const { route } = editor;
  const [canvas, cursor, range] = [h("canvas"), h("div", "cursor"), h("div", "range")];
  const tip = h("div", { className: "tip", hidden: true });
  const element = h("div", "timeline", canvas, range, cursor, tip);
  let width = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    width = Math.round(contentRect.width * devicePixelRatio);
    editor.update();
  });
  observer.observe(element);
  editor.signal.addEventListener("abort", () => observer.disconnect());

  ui.watch(
    () => [route.timeline, route.timeline?.version, width, editor.session.activities],
    (timeline) =>
      setTimeout(() => paint(canvas, width, timeline?.rows ?? [], editor.session.activities), AFTER_PAINT_MS),
  );
  ui.watch(
    () => [route.timeline, route.timeline?.rows.length, editor.current?.frame.id, editor.anchor],
    (timeline, _, id, anchor) => {
      cover(cursor, timeline, id, id);
      cover(range, timeline, id, anchor ?? undefined);
    },
  );

  /** @param {PointerEvent} event */
  function pointAt({ clientX }) {
    const rows = route.timeline?.rows ?? [];
    const { left, width } = element.getBoundingClientRect();
    const share = clamp((clientX - left) / width, 0, 0.999999);
    const place = Math.floor(share * rows.length);
    const row = rows.at(place);
    tip.hidden = !row;
    if (!row) return undefined;
    const special = { blind: "To label blind", repeat: row[4] && REPEAT_NAMES[row[4]] };
    const state = special[/** @type {"blind" | "repeat"} */ (kindOf(row))] ?? STATE_NAMES[row[1]];
    tip.textContent = [(place + 1).toLocaleString("en"), state, row[3]].filter(Boolean).join(" · ");
    tip.style.left = `${100 * share}%`;
    return row[0];
  }

  element.onpointerdown = (event) => {
    const id = pointAt(event);
    if (id === undefined || !editor.current) return;
    element.setPointerCapture(event.pointerId);
    if (event.shiftKey) editor.anchor ??= editor.current.frame.id;
    void route.jump(id);
  };
  element.onpointermove = (event) => {
    const id = pointAt(event);
    const scrubbing = element.hasPointerCapture(event.pointerId) && !route.isMoving;
    if (scrubbing && id !== undefined && id !== editor.current?.frame.id) void route.jump(id);
  };
  element.onpointerup = (event) => {
    const id = pointAt(event);
    if (element.hasPointerCapture(event.pointerId) && id !== undefined && id !== editor.current?.frame.id)
      void route.jump(id);
  };
  element.onpointerleave = () => (tip.hidden = true);
  return element;
}

/**
 * Lay a marker over the frames between two.
 * @param {HTMLElement} marker @param {Timeline | null} timeline @param {number} [a] @param {number} [b]
 */
function cover(marker, timeline, a, b) {
  marker.hidden = true;
  if (!timeline?.rows.length || a === undefined || b === undefined) return;
  const [first, last] = [timeline.place(a), timeline.place(b)].sort((x, y) => x - y);
  const all = timeline.rows.length;
  marker.hidden = false;
  marker.style.left = `${(100 * first) / all}%`;
  marker.style.width = `${(100 * (last - first + 1)) / all}%`;
}

/** @param {Row} row */
function kindOf([, state, blind, , repeat]) {
  return state !== "unlabelled" ? state : blind ? "blind" : repeat ? "repeat" : state;
}

/**
 * The canvas is a few pixels tall, and stretched: states above, activities below.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {Row[]} rows @param {string[]} activities
 */
function paint(canvas, width, rows, activities) {
  Object.assign(canvas, { width, height: 12 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const pixel = width / rows.length;
  /**
   * Neighbours that are alike make one block, so a long recording costs little.
   * @type {(read: (row: Row) => string | null, draw: (value: string, left: number, width: number) => void) => void}
   */
  const eachRun = (read, draw) => {
    for (let first = 0, end = 1; first < rows.length; first = end++) {
      const value = read(rows[first]);
      while (end < rows.length && read(rows[end]) === value) end++;
      const left = Math.min(Math.round(first * pixel), width - 1);
      if (value !== null) draw(value, left, Math.max(Math.round(end * pixel) - left, 1));
    }
  };
  const blocks = new Map(URGENCY.map((kind) => [kind, new Path2D()]));
  eachRun(kindOf, (kind, left, length) => blocks.get(kind)?.rect(left, 0, length, 9));
  for (const [kind, path] of blocks) {
    pen.fillStyle = style.getPropertyValue(`--${kind}`);
    pen.fill(path);
  }
  for (let place = 1; pixel >= 5 && place < rows.length; place++) pen.clearRect(Math.round(place * pixel) - 1, 0, 1, 9);
  eachRun(
    (row) => row[3],
    (activity, left, length) => {
      pen.fillStyle = ACTIVITY_COLOURS.at(activities.indexOf(activity) % ACTIVITY_COLOURS.length) ?? "";
      pen.fillRect(left, 10, length, 2);
    },
  );
}
