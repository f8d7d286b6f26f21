/** @import {Repeat, State, Tagging} from "../types.js" */
/** @import {Link} from "./sheets.js" */
import { get } from "./api.js";

/** @typedef {[id: number, state: State, blind: boolean, activity: string | null, repeat: Repeat | null]} Row */

/** The state and activity of each frame of one recording. After the first time, only what changed is fetched. */
export class Timeline {
  /** In the order of time, which is that of the ids. @type {Row[]} */
  rows = [];
  /** Grows when `rows` change. */
  version = 0;
  #changed = 0;
  #recording;

  /** @param {number} recording */
  constructor(recording) {
    this.#recording = recording;
  }

  /** Where a frame is in `rows`, or would be. @param {number} id */
  place(id) {
    let [low, high] = [0, this.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.rows[middle][0] < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number} id */
  row(id) {
    const row = this.rows.at(this.place(id));
    return row?.[0] === id ? row : undefined;
  }

  /** @param {number} id @param {State} state */
  setState(id, state) {
    const row = this.row(id);
    if (!row || row[1] === state) return;
    row[1] = state;
    this.version++;
  }

  /** @param {Tagging} tagging */
  tag({ first, last, activity }) {
    if (!this.row(first)) return;
    for (const row of this.rows.slice(this.place(first), this.place(last + 1))) row[3] = activity;
    this.version++;
  }

  /**
   * The server's word waits until it has all of this tab's changes, which it would otherwise undo.
   * @param {Link} link
   */
  async refresh({ project, annotator, outbox }) {
    const [version, unsent, changed] = [this.version, outbox.unsent, this.#changed];
    if (changed && unsent.length) return;
    /** @type {{changed: number, frames: Row[]}} */
    const answer = await get(`recordings/${this.#recording}/timeline`, { project, annotator, changed });
    if (version !== this.version) return;
    this.#changed = answer.changed;
    for (const row of answer.frames) this.rows.splice(this.place(row[0]), this.row(row[0]) ? 1 : 0, row);
    for (const { tagging } of [...unsent, ...outbox.unsent]) if (tagging) this.tag(tagging);
    if (answer.frames.length) this.version++;
  }
}
