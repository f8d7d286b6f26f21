/** @import {Editor} from "../state/editor.js" */
/** @import {Pen, Standing} from "./figures.js" */
import { whole } from "../pose/geometry.js";
import { h, whenChanged } from "../ui/dom.js";
import { nameOf } from "../tracks/identity.js";
import { drawAids } from "./aids.js";
import { COLOURS, FONT, drawChanges, drawPerson } from "./figures.js";
import { cursorOf, listenToPointer } from "./pointer.js";
import { Enhancer, Toner } from "./tone.js";

/**
 * The canvas that shows the frame. While the scene (the picture and the people who aren't selected) stays the same, it
 * is copied from a backdrop, so a drag costs one copy and one person however full the frame is.
 */
export class Stage {
  canvas = h("canvas", { className: "picture", role: "img", ariaLabel: "The frame and its people" });
  #pen = penOf(this.canvas);
  #backdrop = penOf(h("canvas"));
  #toner = new Toner();
  #enhancer = new Enhancer();
  #whenAnyChanged = whenChanged();
  #whenSceneChanged = whenChanged();
  #whenBackdropStale = whenChanged();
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
    const { view, current, people, person, playing, tone, hover, guide, gesture } = editor;
    const source = (playing && editor.pictures.ready(playing.image)) ?? editor.picture;
    const raw = source === editor.picture ? editor.raw : null;
    const picture = source && this.#toner.apply(source, tone, raw);
    const overlaid = current !== null && !editor.overlayHidden && !playing?.offset;
    const others = [...people.keys()].filter((place) => overlaid && place !== person);
    const scene = [
      source,
      tone,
      raw,
      editor.colour,
      editor.colourShare,
      view.scale,
      view.x,
      view.y,
      view.stage,
      devicePixelRatio,
      current?.isFinished,
      current?.frame.names,
      editor.stretched && String(editor.selected?.box),
      person,
    ];
    const behind = [...scene, ...others.map((place) => people[place])];
    const pointer = guide || hover?.kind === "limb" ? editor.pointer : null;
    const aids = [editor.joint, JSON.stringify(hover), pointer, guide?.joint, gesture, gesture?.hasMoved, editor.tool];

    this.#whenAnyChanged([...behind, overlaid, editor.selected, editor.showsChanges, editor.preview, ...aids], () => {
      const pen = this.#prepare(this.#pen);
      const isNew = this.#whenSceneChanged(behind, () => this.#drawScene(pen, picture, others));
      if (!isNew) {
        this.#whenBackdropStale(behind, () => this.#drawScene(this.#prepare(this.#backdrop), picture, others));
        pen.save();
        pen.resetTransform();
        pen.drawImage(this.#backdrop.canvas, 0, 0);
        pen.restore();
      }
      if (overlaid && picture) this.#drawFront(pen, picture);
      this.canvas.dataset.view = `${view.scale} ${view.x} ${view.y}`;
    });
    this.canvas.style.cursor = cursorOf(editor);
  }

  /** @param {Pen} pen @param {CanvasImageSource | undefined} picture @param {number[]} others */
  #drawScene(pen, picture, others) {
    const { view } = this.#editor;
    pen.fillStyle = COLOURS.dark;
    pen.fillRect(0, 0, view.stage.width + 1, view.stage.height + 1);
    const [left, top, right, bottom] = view.boxOnStage(whole(view.frame));
    if (picture) pen.drawImage(picture, left, top, right - left, bottom - top);
    const { stretched, selected, playing, tone, picture: plain } = this.#editor;
    if (stretched && selected && plain && !playing) {
      const { crop, place } = this.#enhancer.apply(plain, selected.box, tone);
      const [x, y, endX, endY] = view.boxOnStage(place);
      pen.drawImage(crop, x, y, endX - x, endY - y);
    }
    const { colour, colourShare } = this.#editor;
    if (colour instanceof ImageBitmap && picture && !playing) {
      pen.globalAlpha = colourShare;
      pen.drawImage(colour, left, top, right - left, bottom - top);
      pen.globalAlpha = 1;
    }
    for (const place of others) this.#drawPerson(pen, place, "other");
  }

  /** @param {Pen} pen @param {CanvasImageSource} picture */
  #drawFront(pen, picture) {
    const editor = this.#editor;
    const { view, current, people, person, hover, preview } = editor;
    const before = preview ? current?.people : editor.showsChanges ? current?.frame.proposal?.people : undefined;
    if (before) drawChanges(pen, view, before, people);
    if (hover && hover.person !== person && people[hover.person]) this.#drawPerson(pen, hover.person, "hovered");
    if (editor.selected) this.#drawPerson(pen, person, editor.guide?.isNew ? "growing" : "selected");
    if (!preview) drawAids(pen, editor, picture);
  }

  /** @param {Pen} pen @param {number} place @param {Standing} standing */
  #drawPerson(pen, place, standing) {
    const { view, people, current } = this.#editor;
    drawPerson(pen, view, people[place], {
      name: nameOf(current?.frame, people, place),
      isEstimated: (joint) => current?.isEstimated(people[place], joint) ?? false,
      standing,
      isDoubtful: (joint) => current?.isDoubtful(joint) ?? false,
    });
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

/** @param {HTMLCanvasElement} canvas */
function penOf(canvas) {
  return /** @type {Pen} */ (canvas.getContext("2d", { alpha: false }));
}
