// Commands that change what is shown, and nothing that is saved.

/** @import {Editor} from "../state/editor.js" */
/** @import {Tone} from "../stage/tone.js" */
/** @import {Commands} from "./index.js" */
import { remember } from "../state/preferences.js";
import { PALETTES, PLAIN, isPlain } from "../stage/tone.js";

const ZOOM_STEP = 1.4;
const PLAY_MS = 130;

let playTimer = 0;

/** @type {Commands} */
export const LOOKING = {
  play: {
    label: "Play nearby",
    hint: "Hold to play the neighbouring frames",
    keys: ["Space"],
    needs: "frame",
    active: (editor) => editor.playing !== null,
    run: play,
    release: stop,
  },
  hide: {
    label: "Hide overlay",
    keys: ["H"],
    needs: "frame",
    active: (editor) => editor.overlayHidden,
    run(editor) {
      editor.overlayHidden = !editor.overlayHidden;
      editor.hover = null;
    },
  },
  changes: {
    label: "Show changes",
    hint: "Show what changed from the proposal",
    keys: ["U"],
    needs: "frame",
    enabled: ({ current }) => Boolean(current?.frame.proposal),
    active: (editor) => editor.showsChanges,
    run: (editor) => void (editor.showsChanges = !editor.showsChanges),
  },
  colour: {
    label: "Colour camera",
    hint: "Blend in the colour camera; again, show it alone; again, hide it",
    keys: ["/", "Shift+H"],
    needs: "frame",
    enabled: ({ current }) => Boolean(current?.frame.colour),
    active: ({ colour }) => colour !== null,
    run: (editor) => void (editor.colourShare = (editor.colourShare + 0.5) % 1.5),
  },
  fit: {
    label: "Fit to person",
    hint: "Zoom to the person, or back out",
    keys: ["F"],
    needs: "frame",
    active: ({ view }) => !view.isWhole,
    run: ({ view, selected }) => (view.isWhole && selected ? view.fit(selected.box) : view.showWhole()),
  },
  zoomIn: zooming("Zoom in", ["+", "="], ZOOM_STEP),
  zoomOut: zooming("Zoom out", ["-"], 1 / ZOOM_STEP),
  invert: {
    label: "Invert",
    keys: ["I"],
    needs: "frame",
    active: ({ tone }) => tone.invert,
    run: (editor) => setTone(editor, { invert: !editor.tone.invert }),
  },
  stretch: {
    label: "Enhance person",
    hint: "Stretch the contrast on the selected person, for display only",
    keys: ["Shift+I"],
    needs: "frame",
    active: (editor) => editor.stretched,
    run: (editor) => void (editor.stretched = !editor.stretched),
  },
  palette: {
    label: "Next palette",
    keys: ["P"],
    needs: "frame",
    run(editor) {
      const names = Object.keys(PALETTES);
      setTone(editor, { palette: names[(names.indexOf(editor.tone.palette) + 1) % names.length] });
    },
  },
  plain: {
    label: "Reset",
    hint: "Reset the display",
    keys: ["Shift+P"],
    needs: "frame",
    enabled: ({ tone }) => !isPlain(tone),
    run: (editor) => setTone(editor, PLAIN),
  },
};

/** @param {Editor} editor @param {Partial<Tone>} change */
export function setTone(editor, change) {
  editor.tone = { ...editor.tone, ...change };
  editor.update();
  remember("tone", editor.tone);
}

/** @param {string} label @param {string[]} keys @param {number} factor @returns {Commands[string]} */
function zooming(label, keys, factor) {
  return { label, keys, needs: "frame", repeats: true, run: (e) => e.view.zoom(factor, e.pointer ?? undefined) };
}

/** Loops forwards only: played backwards, a person seems to face the other way. @param {Editor} editor */
function play(editor) {
  stop(editor);
  const { current } = editor;
  if (!current) return;
  const { neighbours, id } = current.frame;
  const home = neighbours.findIndex(([other]) => other === id);
  editor.pictures.prefetch(neighbours.map(([, image]) => image));
  const show = (/** @type {number} */ place) => {
    if (editor.current !== current || editor.signal.aborted) return stop(editor);
    editor.playing = { image: neighbours[place][1], offset: place - home };
    editor.update();
    playTimer = setTimeout(() => show((place + 1) % neighbours.length), place === home ? 2 * PLAY_MS : PLAY_MS);
  };
  show(0);
}

/** @param {Editor} editor */
function stop(editor) {
  clearTimeout(playTimer);
  editor.playing = null;
  editor.update();
}
