/** @import {Frame, MadeChange, Revision, Save} from "../types.js" */
/** @import {Outbox} from "./outbox.js" */
import { get } from "./api.js";
import { Recent } from "./recent.js";
import { LocalFrame } from "./local-frame.js";

/** Who is working on which project. @typedef {{project: string, annotator: string, outbox: Outbox}} Link */

const KEPT = 60;

/** The frames that this tab has at hand, as one annotator may see them. */
export class FrameCache {
  /** @type {Recent<number, LocalFrame>} */
  #frames = new Recent(KEPT);
  #link;
  #blind;

  /** @param {Link} link @param {boolean} blind */
  constructor(link, blind) {
    this.#link = link;
    this.#blind = blind;
  }

  /** @param {number} id */
  ready(id) {
    return this.#frames.get(id);
  }

  /** @param {number} id */
  async load(id) {
    return this.ready(id) ?? this.receiver()(await this.stored(id));
  }

  /**
   * The frame as the server has it.
   * @param {number} id @returns {Promise<Frame>}
   */
  stored(id) {
    return this.#get(`frames/${id}`);
  }

  /**
   * A page of a frame's history, oldest first. Its first entry says how many are `earlier`.
   * @param {number} id @param {string} [before] An entry's key.
   * @returns {Promise<((Revision | MadeChange) & {earlier?: number})[]>}
   */
  history(id, before) {
    return this.#get(`frames/${id}/history`, before ? { before } : {});
  }

  /**
   * Call before asking the server for frames, and give the result each frame of the answer. The answer may predate
   * saves that were on their way meanwhile, and must not undo them.
   */
  receiver() {
    const [asked, earlier] = [performance.now(), this.#link.outbox.unsettled];
    return (/** @type {Frame} */ frame) => {
      const saves = [...new Set([...earlier, ...this.#link.outbox.unsettled])].filter((save) =>
        this.#fits(save, frame),
      );
      const known = this.ready(frame.id);
      if (known) {
        if (!saves.length && !known.draft && known.savedAt < asked) known.adopt(frame);
        return known;
      }
      const current = new LocalFrame(frame, this.#link);
      for (const save of saves) current.apply(save);
      return this.#frames.set(frame.id, current);
    };
  }

  /** After a change to many frames: drop them all but one, to be fetched again. @param {LocalFrame | null} kept */
  forgetAllBut(kept) {
    this.#frames = new Recent(KEPT);
    if (kept) this.#frames.set(kept.frame.id, kept);
  }

  /** The next save of the frame must not build on one that the server refused. @param {Save} save */
  retract({ frame, key, base }) {
    const current = this.ready(frame);
    if (current?.frame.base === key) current.frame = { ...current.frame, base, changed: 0 };
  }

  /** @param {Save} save @param {Frame} frame */
  #fits(save, frame) {
    const mayBeSeen = !frame.blind || save.annotator === this.#link.annotator;
    return save.frame === frame.id && save.blind === frame.blind && mayBeSeen;
  }

  /** @param {string} route */
  #get(route, more = {}) {
    return get(route, { project: this.#link.project, annotator: this.#link.annotator, blind: this.#blind, ...more });
  }
}
