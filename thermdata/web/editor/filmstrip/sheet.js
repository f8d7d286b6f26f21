/** @import {Box} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Pen} from "../stage/figures.js" */
/** @import {Cell} from "./cell.js" */
/** @import {Filmstrip} from "./filmstrip.js" */
/** @import {Slot} from "./stretch.js" */
import { clip, contains, corners, whole } from "../pose/geometry.js";
import { drawAids } from "../stage/aids.js";
import { COLOURS, FONT, drawSkeleton, outline, tag } from "../stage/figures.js";
import { cursorOf } from "../stage/pointer.js";
import { Enhancer, Toner } from "../stage/tone.js";
import { View } from "../stage/view.js";
import { colourOf } from "../tracks/identity.js";
import { fill, h, whenChanged } from "../ui/dom.js";
import { count } from "../words.js";
import { CAPTION, aim, columnsFor, cropsOf, reachOf, scaleFor } from "./crops.js";
import { listenToPointer, personAt } from "./pointer.js";

/** From this scale on, a drag needs no loupe, which would cover the neighbours. */
const ENLARGED = 2;
/** How far beside a cell, and above and below it, the loupe and a joint's name can be. */
const AIDS_REACH = [230, 100];

/** One slot on the screen. Its canvas is drawn again only when what it shows has changed. */
class Tile {
  canvas = h("canvas");
  note = h("span", "note");
  /** The canvas's place on the sheet. @type {Box} */
  area = [0, 0, 0, 0];
  whenDrawingChanged = whenChanged();
  whenNoteChanged = whenChanged();

  /** @param {Slot} slot */
  constructor(slot) {
    this.slot = slot;
    this.element = h("figure", {}, this.canvas, h("figcaption", {}, h("span", "number", `${slot.number}`), this.note));
    this.element.dataset.cell = `${slot.id}`;
  }
}

/** The grid of cells. Every cell's view is in the sheet's own pixels, so names and the loupe can reach over others. */
export class Sheet {
  #grid = h("div", "cells");
  #over = h("canvas", "over");
  element = h(
    "div",
    { className: "sheet", role: "img", ariaLabel: "The person in each frame" },
    this.#grid,
    this.#over,
  );
  /** @type {Tile[]} */
  #tiles = [];
  #size = { width: 0, height: 0 };
  /** @type {WeakMap<ImageBitmap, Toner>} */
  #toners = new WeakMap();
  #enhancer = new Enhancer();
  #whenLayoutChanged = whenChanged();
  #whenCastChanged = whenChanged();
  #whenAidsChanged = whenChanged();

  /** @param {Editor} editor */
  constructor(editor) {
    const cellAt = (/** @type {number[]} */ point) => this.#tiles.find(({ area }) => contains(area, point))?.slot.cell;
    listenToPointer(editor, this.element, (point) => cellAt(point) ?? null);
    const observer = new ResizeObserver(() => editor.update());
    observer.observe(this.element);
    editor.signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @param {Filmstrip} strip */
  draw(strip) {
    const { clientWidth: width, clientHeight: height } = this.element;
    // A person whom only the fill knows of changes the shape of the grid, but only until the annotator is at work.
    const known = strip.past.length || strip.cells.filter(({ pose }) => pose).length > 1;
    this.#whenLayoutChanged([strip, strip.scene, width, height, devicePixelRatio, Boolean(known)], () => {
      this.#size = { width, height };
      this.#layOut(strip);
    });
    if (strip.filler)
      this.#whenCastChanged([this.#tiles, ...strip.cells.map(({ pose }) => pose)], () => this.#crop(strip));
    for (const tile of this.#tiles) this.#drawTile(strip, tile);
    const { active, playing, editor } = strip;
    const aids = active ? [active.selected, active.joint, JSON.stringify(active.hover), active.gesture?.hasMoved] : [];
    const pointer = active?.hover?.kind === "limb" && active.pointer;
    this.#whenAidsChanged([this.#tiles, active, playing, editor.tone, pointer, ...aids], () => {
      const pen = this.#coverAround(active, playing !== null);
      if (playing) this.#drawPlaying(pen, strip, playing);
      else if (active && strip.filler && !(active.gesture?.hasMoved && active.view.scale >= ENLARGED))
        drawAids(pen, active, this.#picture(strip, active) ?? this.#over);
    });
    const isOnPerson = !strip.filler && active?.pointer && personAt(active, active.pointer);
    this.element.style.cursor = isOnPerson ? "pointer" : active ? cursorOf(active) : "";
  }

  /**
   * Clear the canvas that lies over the cells. It covers no more than it must, since every drag redraws it.
   * @param {Cell | null} cell @param {boolean} everything
   */
  #coverAround(cell, everything) {
    const area = this.#tiles.find(({ slot }) => cell && slot.cell === cell)?.area;
    const near = /** @type {Box} */ (
      area?.map((edge, side) => edge + (side < 2 ? -1 : 1) * AIDS_REACH[side % 2]) ?? [0, 0, 1, 1]
    );
    const [left, top, right, bottom] = everything ? whole(this.#size) : clip(near, this.#size);
    this.#over.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
    return prepare(this.#over, [left, top, right, bottom]);
  }

  /** @param {Filmstrip} strip */
  #layOut({ slots, cells, filler }) {
    const crops = filler ? cropsOf(cells) : cells.map(({ frame }) => whole(frame));
    const [width, height] = [0, 1].map((axis) => crops.reduce((sum, box) => sum + box[axis + 2] - box[axis], 1));
    const places = Math.max(slots.length, filler ? 6 : 4);
    const columns = columnsFor(places, this.#size, { width, height });
    this.#grid.style.gridTemplate = `repeat(${Math.ceil(places / columns)}, 1fr) / repeat(${columns}, 1fr)`;
    this.#tiles = slots.map((slot) => new Tile(slot));
    fill(this.#grid, ...this.#tiles.map(({ element }) => element));
    for (const tile of this.#tiles) {
      const { offsetLeft: left, offsetTop: top, offsetWidth, offsetHeight } = tile.element;
      tile.area = [left, top, left + offsetWidth, top + offsetHeight - CAPTION];
      const { cell } = tile.slot;
      if (!cell) continue;
      cell.view.stage = this.#size;
      aim(cell.view, crops[cells.indexOf(cell)], tile.area, filler ? undefined : 0);
    }
  }

  /** A crop stays still while it is worked in, unless the person has left it. Others follow a large change of size. @param {Filmstrip} strip */
  #crop({ cells, active }) {
    const crops = cropsOf(cells);
    for (const { slot, area } of this.#tiles) {
      const { cell } = slot;
      if (!cell || cell.gesture) continue;
      const reach = cell.pose ? corners(reachOf(cell.pose, cell.frame)) : [];
      const isInside = reach.every((corner) => contains(area, cell.view.toStage(corner), -2));
      const crop = crops[cells.indexOf(cell)];
      const isLoose = cell !== active && scaleFor(crop, area) > 1.2 * cell.view.scale;
      if (!isInside || isLoose || !cell.painted) aim(cell.view, crop, area);
    }
  }

  /** @param {Filmstrip} strip @param {Tile} tile */
  #drawTile(strip, tile) {
    const { slot, element, area } = tile;
    const { cell } = slot;
    const [look, note] = cell ? (strip.filler ? poseNote : frameNote)(cell, strip) : ["withheld", slot.withheld];
    const isActive = cell !== null && cell === strip.active;
    tile.whenNoteChanged([look, note, isActive], () => {
      element.className = isActive ? `${look} active` : look;
      tile.note.textContent = note;
    });
    const shown = cell && (strip.filler ? cell.selected : cell.frame.people);
    const { scale, x, y } = cell?.view ?? {};
    tile.whenDrawingChanged(
      [cell, shown, look, isActive, strip.editor.tone, strip.editor.stretched, strip.overlayHidden, scale, x, y],
      () => {
        const pen = prepare(tile.canvas, area);
        element.dataset.view = `${scale} ${x} ${y}`;
        if (!cell || !this.#drawFrame(pen, strip, cell, cell.view, isActive) || strip.overlayHidden) return;
        if (strip.filler) cell.painted = cell.selected ?? null;
        else cell.paintedWhole = cell.frame.people;
      },
    );
  }

  /** Returns whether it had the picture. @param {Pen} pen @param {Filmstrip} strip @param {Cell} cell @param {View} view */
  #drawFrame(pen, strip, cell, view, isActive = false) {
    const picture = this.#picture(strip, cell);
    if (!picture) return false;
    const [left, top, right, bottom] = view.boxOnStage(whole(cell.frame));
    pen.drawImage(picture, left, top, right - left, bottom - top);
    const plain = strip.stretch.pictures.ready(cell.frame.image);
    if (strip.editor.stretched && strip.filler && cell.pose && plain) {
      const { crop, place } = this.#enhancer.apply(plain, cell.pose.box, strip.editor.tone);
      const [x, y, endX, endY] = view.boxOnStage(place);
      pen.drawImage(crop, x, y, endX - x, endY - y);
    }
    if (strip.overlayHidden) return true;
    for (const person of strip.filler ? cell.people : cell.frame.people) {
      const colour = strip.filler
        ? isActive
          ? "#ffffffc0"
          : "#ffffff38"
        : cell.awaits(person)
          ? COLOURS.doubt
          : colourOf(person.track);
      pen.lineWidth = 1;
      outline(pen, view.boxOnStage(person.box), colour, person.crowd ? [6, 4] : []);
      const isDoubtful = strip.filler ? cell.isDoubtful.bind(cell) : () => false;
      const isEstimated = (/** @type {number} */ joint) => cell.isEstimated(person, joint);
      drawSkeleton(pen, view, person, {
        standing: strip.filler && isActive ? "selected" : "other",
        isDoubtful,
        isEstimated,
      });
    }
    return true;
  }

  /** @param {Pen} pen @param {Filmstrip} strip @param {Cell} cell */
  #drawPlaying(pen, strip, cell) {
    const { cells, slots } = strip.stretch;
    const view = Object.assign(new View(), { frame: cell.frame, stage: this.#size });
    const crop = strip.filler ? cropsOf(cells)[cells.indexOf(cell)] : whole(cell.frame);
    aim(view, crop, whole(this.#size), strip.filler ? this.#size.height / 7 : 0);
    pen.fillStyle = COLOURS.dark;
    pen.fillRect(0, 0, this.#size.width, this.#size.height);
    this.#drawFrame(pen, strip, cell, view);
    tag(pen, `Frame ${slots.find((slot) => slot.cell === cell)?.number}`, [12, 12], "#0b0d10e0", COLOURS.light);
  }

  /** @param {Filmstrip} strip @param {Cell} cell */
  #picture({ stretch, editor }, { frame }) {
    const picture = stretch.pictures.ready(frame.image);
    if (!picture) return undefined;
    const toner = this.#toners.get(picture) ?? new Toner();
    this.#toners.set(picture, toner);
    return toner.apply(picture, editor.tone, null);
  }
}

/** How a person's cell looks, and what it says. @param {Cell} cell @param {Filmstrip} strip */
function poseNote(cell, { offered, active }) {
  if (!cell.pose) return ["empty", cell === active ? "Double-click to add" : "Not here"];
  if (cell.isAccepted) return ["accepted", cell.isDone ? "Done" : "Accepted"];
  if (cell.isKeyframe) return ["keyframe", "Keyframe"];
  if (cell === offered) return ["offered", "Helps most"];
  return ["filled", cell.own ? "" : "Missed, filled in"];
}

/** @param {Cell} cell */
function frameNote(cell) {
  const waiting = cell.frame.people.filter((person) => cell.awaits(person)).length;
  if (cell.isDone) return ["accepted", "Done"];
  if (waiting) return ["waiting", `${count(waiting, "person", "people")} not accepted yet`];
  if (!cell.isReady) return ["waiting", "No proposal yet"];
  return ["filled", cell.frame.people.length ? count(cell.frame.people.length, "person", "people") : "Nobody"];
}

/** Clear a canvas that covers a part of the sheet, and set its pen to the sheet's pixels. @param {HTMLCanvasElement} canvas @param {Box} area */
function prepare(canvas, [left, top, right, bottom]) {
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  const [width, height] = [right - left, bottom - top].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, -left * devicePixelRatio, -top * devicePixelRatio);
  pen.clearRect(left, top, right - left + 1, bottom - top + 1);
  pen.font = FONT;
  return pen;
}
