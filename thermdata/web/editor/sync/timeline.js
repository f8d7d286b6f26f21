/** @import {Repeat, State, Tagging} from "../types.js" */
/** @import {Link} from "./frame-cache.js" */
import { get } from "./api.js";

/** @typedef {[id: number, state: State, blind: boolean, activity: string | null, repeat: Repeat | null, position: number]} Row */

/** The state and activity of each frame of one recording. After the first time, only what changed is fetched. */
export class Timeline {
  /** In the order of time. @type {Row[]} */
  rows = [];
  /** Grows when `rows` change. */
  version = 0;
  /** @type {Map<number, Row>} */
  #byId = new Map();
  #changed = 0;
  #recording;

  /** @param {number} recording */
  constructor(recording) {
    this.#recording = recording;
  }

  /** Where a frame is in `rows`; at the end if it hasn't arrived yet. @param {number} id */
  place(id) {
    return this.row(id)?.[5] ?? this.rows.length;
  }

  /** @param {number} id */
  row(id) {
    return this.#byId.get(id);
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
    for (const row of this.rows.slice(this.place(first), this.place(last) + 1)) row[3] = activity;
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
    for (const row of answer.frames) this.#byId.set(row[0], (this.rows[row[5]] = row));
    for (const { tagging } of [...unsent, ...outbox.unsent]) if (tagging) this.tag(tagging);
    if (answer.frames.length) this.version++;
  }
}
