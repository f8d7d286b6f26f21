/** @import {Person} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Cell, Pose} from "./cell.js" */
import { distance } from "../pose/geometry.js";
import { UNREACHABLE, post, statusOf } from "../sync/api.js";
import { AFTER_PAINT_MS } from "../ui/dom.js";
import { reason } from "../words.js";

/** Keeps one person's cells filled in from their keyframes. One request is under way at a time, and the last wins. */
export class Filler {
  isBusy = false;
  /** Why the cells show the proposals as they are. */
  failure = "";
  /** The frames that the person was taken out of. @type {Set<number>} */
  absent = new Set();
  /** @type {Cell[] | null} */
  #wanted = null;
  #round = 0;
  #hasAsked = false;
  #editor;
  #filled;

  /** @param {Editor} editor @param {Cell} seed @param {(moved: boolean) => void} filled */
  constructor(editor, seed, filled) {
    /** The cell in which it is surest who the person is. */
    this.seed = seed;
    this.#editor = editor;
    this.#filled = filled;
  }

  /** Drop the answer that is on its way. */
  cancel() {
    this.#round++;
    this.#wanted = null;
  }

  /** @param {Cell[]} cells */
  async fill(cells) {
    this.#wanted = cells;
    if (this.isBusy) return;
    this.isBusy = true;
    // On a small computer, the server's work would hold up the first paint.
    if (!this.#hasAsked)
      await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted, AFTER_PAINT_MS)));
    this.#hasAsked = true;
    for (let wanted; (wanted = this.#wanted);) {
      this.#wanted = null;
      await this.#ask(wanted).catch((error) => {
        this.failure =
          statusOf(error) === UNREACHABLE ? "Nothing is filled in until the server is back." : reason(error);
      });
      this.#editor.update();
    }
    this.isBusy = false;
    this.#editor.update();
  }

  /** A joint that is about to be picked up must not move away, as when new proposals arrive. @param {Cell} cell */
  #isInHand(cell) {
    const isPointedAt = cell === this.#editor.filmstrip?.active && cell.hover?.kind === "joint";
    return cell.draft !== null || (isPointedAt && cell.doubtful !== null);
  }

  /** @param {Cell[]} cells */
  async #ask(cells) {
    const seed = [this.seed, ...cells].find((cell) => cell.own && !cell.isStale && cells.includes(cell));
    if (!seed?.own) return cells.forEach((cell) => cell.showOwn(null));
    const [round, { project, annotator }] = [this.#round, this.#editor.link];
    const stored = cells.map(({ frame }) => frame.people);
    const frames = cells.map((cell) => ({
      id: cell.frame.id,
      people: cell.draft && !cell.isStale ? cell.peopleWith(cell.corrected(cell.draft[0])) : cell.frame.people,
      proposal: cell.frame.proposal?.id ?? null,
      done: cell.local.isFinished,
    }));
    /** @type {Record<number, Pose | undefined>} */
    const poses = await post("fill", {
      ...{ project, annotator, frames },
      seed: [seed.frame.id, seed.frame.people.indexOf(seed.own)],
      absent: [...this.absent],
    });
    if (round !== this.#round) return;
    this.failure = "";
    const before = cells.map(({ pose }) => pose);
    cells.forEach((cell, place) => {
      if (!this.#isInHand(cell) && frames[place].people === stored[place])
        cell.showFilled(poses[cell.frame.id], stored[place]);
    });
    this.#filled(cells.some(({ pose }, place) => differ(pose, before[place])));
  }
}

/** Whether the change is enough to need another look. @param {Person | null} a @param {Person | null} b */
function differ(a, b) {
  if (!a || !b) return a !== b;
  return a.joints.some((joint, j) => joint[2] !== b.joints[j][2] || distance(joint, b.joints[j]) > 1);
}
