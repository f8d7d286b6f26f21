/** @import {Editor} from "../state/editor.js" */
import { get } from "../sync/api.js";

/** @typedef {{track: number, name: string, positions: number[], marks: number[]}} Lane */
/** @typedef {{first: number, last: number, lanes: Lane[], joins: [ending: number, beginning: number][]}} Window */

/** While somebody accepts frame after frame, the lanes follow no more often than this. */
const REST_MS = 1000;

/** Where each person is in the frames around the open one, as workflows/labelling/tracks.py gives it. */
export class Lanes {
  /** @type {(Window & {recording: number}) | null} */
  #window = null;
  /** @type {unknown[]} */
  #asked = [];
  #askedAt = -Infinity;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
  }

  /** Null on a blind frame, whose neighbours' people would be a hint. */
  get window() {
    const frame = this.#editor.current?.frame;
    return frame && !frame.blind && frame.recording_id === this.#window?.recording ? this.#window : null;
  }

  /** @param {number} track */
  of(track) {
    return this.window?.lanes.find((lane) => lane.track === track);
  }

  /** The lanes that are likely the same person as this track, the likeliest first. @param {number} track */
  joinsOf(track) {
    const others = this.window?.joins.filter((pair) => pair.includes(track)).map((p) => p[0] + p[1] - track) ?? [];
    return others.flatMap((other) => this.of(other) ?? []);
  }

  async refresh(atOnce = false) {
    const { current, route, link } = this.#editor;
    if (!current || current.frame.blind) return;
    const { id, recording_id: recording, position } = current.frame;
    const asked = [recording, position >> 4, route.timeline?.version];
    const mayWait = !atOnce && this.window !== null;
    if (mayWait && (String(asked) === String(this.#asked) || performance.now() - this.#askedAt < REST_MS)) return;
    [this.#asked, this.#askedAt] = [asked, performance.now()];
    try {
      const answer = await get(`frames/${id}/lanes`, { project: link.project, annotator: link.annotator });
      if (asked === this.#asked) this.#window = { ...answer, recording };
    } catch {
      this.#asked = []; // The heartbeat reports a server that is away.
    }
    this.#editor.update();
  }
}
