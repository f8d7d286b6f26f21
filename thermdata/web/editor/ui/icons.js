import { svg } from "./dom.js";

/** Strokes on a 16 × 16 grid, by command. @type {Record<string, string>} */
const PATHS = {
  newPerson: "M6 6.5a2 2 0 1 0 0-4a2 2 0 0 0 0 4M1.5 13.5c0-3 2-4.5 4.5-4.5s4.5 1.5 4.5 4.5M13 4v4M11 6h4",
  findPerson: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10M10.6 10.6L14 14M7 5v4M5 7h4",
  newBox: "M4 2h8v12H4z",
  newCrowd: "M2 5V3h2M7 3h2M12 3h2v2M14 11v2h-2M9 13H7M4 13H2v-2M5 8h.01M8 8h.01M11 8h.01",
  copy: "M6 6h8v8H6zM10 3.5V2H2v8h1.5",
  copyMissing: "M6 6h8v8H6zM10 3.5V2H2v8h1.5M10 8.5v3M8.5 10h3",
  nobody: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M5.5 8h5",
  exclude: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M4 12l8-8",
  history: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 5v3l2 1.5",
  play: "M4.5 2.5v11l9-5.5z",
  hide: "M1.5 8S4 3.5 8 3.5S14.5 8 14.5 8S12 12.5 8 12.5S1.5 8 1.5 8M3 14L13 2",
  changes: "M4 13.5a1.5 1.5 0 1 0 0-3a1.5 1.5 0 0 0 0 3M6 10l7-7M9 3h4v4",
  colour: "M1.5 5h3l1.2-2h4.6l1.2 2h3v8h-13zM8 11a2.3 2.3 0 1 0 0-4.6A2.3 2.3 0 0 0 8 11",
  fit: "M2 5.5V2h3.5M10.5 2H14v3.5M14 10.5V14h-3.5M5.5 14H2v-3.5",
  stretch: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 2v12M8 5h4M8 8h6M8 11h4",
  zoomIn: "M8 3.5v9M3.5 8h9",
  zoomOut: "M3.5 8h9",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "M10.5 3l3 3l-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  back: "M10 3L5 8l5 5",
  forward: "M6 3l5 5l-5 5",
  nudgeUp: "M4 10l4-4l4 4",
  nudgeDown: "M4 6l4 4l4-4",
  nudgeLeft: "M10 4L6 8l4 4",
  nudgeRight: "M6 4l4 4l-4 4",
  help: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M6.3 6.5a1.7 1.7 0 1 1 2.6 1.4c-.6.4-.9.6-.9 1.2M8 11.2h.01",
  annotator: "M8 7.5a2.5 2.5 0 1 0 0-5a2.5 2.5 0 0 0 0 5M3 14c0-3 2-4.5 5-4.5s5 1.5 5 4.5",
  filmstrip: "M1.5 3h13v10h-13zM5.8 3v10M10.2 3v10",
  tick: "M3.5 8.5l3 3l6-7",
  close: "M4 4l8 8M12 4l-8 8",
};

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
