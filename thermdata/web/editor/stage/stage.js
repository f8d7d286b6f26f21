/** @import {Editor} from "../state/editor.js" */
/** @import {Pen} from "./figures.js" */
import { whole } from "../pose/geometry.js";
import { h, whenChanged } from "../ui/dom.js";
import { drawAids } from "./aids.js";
import { COLOURS, FONT, drawChanges, drawPerson } from "./figures.js";
import { cursorOf, listenToPointer } from "./pointer.js";
import { Toner } from "./tone.js";

/**
 * The canvas that shows the frame. The picture and the people who aren't selected are drawn to a backdrop, and only
 * when they change, so a drag costs one copy and one person however full the frame is.
 */
export class Stage {
  canvas = h("canvas", { className: "picture", role: "img", ariaLabel: "The frame and its people" });
  #pen = penOf(this.canvas);
  #backdrop = penOf(h("canvas"));
  #toner = new Toner();
  #whenBackdropChanged = whenChanged();
  #whenFrontChanged = whenChanged();
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    listenToPointer(editor, this.canvas);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      editor.view.resize({ width: contentRect.width, height: contentRect.height });
      this.draw();
      editor.update();
    });
    observer.observe(this.canvas);
    editor.signal.addEventListener("abort", () => observer.disconnect());
  }

  draw() {
    const editor = this.#editor;
    const { view, sheet, people, person, playing, tone } = editor;
    const source = (playing && editor.pictures.ready(playing.image)) ?? editor.picture;
    const picture = source && this.#toner.apply(source, tone);
    const overlaid = sheet !== null && !editor.overlayHidden && !playing?.offset;
    const isDoubtful = (!sheet?.isFinished && sheet?.isDoubtful) || never;
    /** @type {(pen: Pen, place: number) => void} */
    const draw = (pen, place) =>
      drawPerson(pen, view, people[place], { number: place + 1, selected: place === person, isDoubtful });

    const others = [...people.keys()].filter((place) => overlaid && place !== person);
    const scene = [source, tone, view.scale, view.x, view.y, view.stage, devicePixelRatio, isDoubtful, person];
    scene.push(.../** @type {any[]} */ (others.map((place) => people[place])));
    this.#whenBackdropChanged(scene, () => {
      const pen = this.#prepare(this.#backdrop);
      pen.fillStyle = COLOURS.dark;
      pen.fillRect(0, 0, view.stage.width + 1, view.stage.height + 1);
      const [left, top, right, bottom] = view.boxOnStage(whole(view.frame));
      if (picture) pen.drawImage(picture, left, top, right - left, bottom - top);
      for (const place of others) draw(pen, place);
    });

    const { selected, joint, hover, guide, gesture, tool, showsChanges, preview } = editor;
    const pointer = guide || hover?.kind === "limb" ? editor.pointer : null;
    const aids = [joint, JSON.stringify(hover), pointer, guide?.joint, gesture, gesture?.hasMoved, tool];
    this.#whenFrontChanged([...scene, overlaid, selected, showsChanges, preview, ...aids], () => {
      const pen = this.#prepare(this.#pen);
      pen.save();
      pen.resetTransform();
      pen.drawImage(this.#backdrop.canvas, 0, 0);
      pen.restore();
      this.canvas.dataset.view = `${view.scale} ${view.x} ${view.y}`;
      if (!overlaid) return;
      const before = preview ? sheet.people : showsChanges ? sheet.frame.proposal?.people : undefined;
      if (before) drawChanges(pen, view, before, people);
      if (selected) draw(pen, person);
      if (picture && !preview) drawAids(pen, editor, picture);
    });
    this.canvas.style.cursor = cursorOf(editor);
  }

  /** Size a canvas to the stage, and set its pen to CSS pixels. @param {Pen} pen */
  #prepare(pen) {
    const { stage } = this.#editor.view;
    const [width, height] = [stage.width, stage.height].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
    if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = FONT;
    return pen;
  }
}

function never() {
  return false;
}

/** @param {HTMLCanvasElement} canvas */
function penOf(canvas) {
  return /** @type {Pen} */ (canvas.getContext("2d", { alpha: false }));
}
