/** @import {Frame, Queue, Returned} from "../types.js" */
/** @import {Link} from "./frame-cache.js" */
import { post } from "./api.js";
import { FrameCache } from "./frame-cache.js";

const MOST_PREFETCHED = 5;
/** A tab holds at most this share of a queue in advance, so that a short one can be shared. */
const SHARE_PREFETCHED = 1 / 4;
const MOST_KEPT = 200;

/** One queue's frames for this tab: it leases them a little ahead, and keeps its copies of them fresh. */
export class Feed {
  /** The frames that come next. @type {number[]} */
  upcoming = [];
  /** The filmstrip's frames, which are leased and kept fresh too. @type {number[]} */
  held = [];
  /** Who else has each frame that this tab couldn't lease. @type {Record<number, string>} */
  taken = {};
  /** The frames at which other annotators' stretches begin, in the open recording. @type {number[]} */
  borders = [];
  /** @type {Returned | null} */
  returned = null;
  /** Those of its frames that have gone with their recording. @type {number[]} */
  removed = [];
  /** While the annotator is away, the tab holds no frames. */
  away = false;
  /** @type {number | null} */
  #current = null;
  /** Whether `upcoming` still follows a frame that the annotator has jumped away from. */
  #astray = false;
  #closed = false;
  /** Claims go one at a time, since each replaces the leases of the one before. */
  #last = Promise.resolve();
  /** @type {Promise<void> | null} */
  #planned = null;
  #needed = 0;
  #link;
  #holder;

  /** @param {Link} link @param {Queue} queue @param {string} holder */
  constructor(link, queue, holder) {
    this.queue = queue;
    this.left = queue.left;
    /** How a background job that makes proposals is getting on, if there is one. */
    this.proposing = "";
    this.frames = new FrameCache(link, queue.blind);
    this.#link = link;
    this.#holder = holder;
  }

  /** Say which frame is open. @param {number | null} id */
  arrive(id) {
    const place = id === null ? -1 : this.upcoming.indexOf(id);
    if (place < 0) this.#astray = true;
    this.upcoming.splice(0, place + 1);
    this.#current = id;
  }

  /** The next frame to work on, or null if the queue has none for this tab. */
  async next() {
    if (this.#astray || !this.upcoming.length) {
      this.#needed = 1;
      await this.sync().catch((error) => {
        if (!this.upcoming.length) throw error;
      });
    }
    return this.upcoming.at(0) ?? null;
  }

  /** Renew the leases, top up `upcoming`, and hear of changes. */
  sync() {
    this.#planned ??= this.#last.then(() => {
      this.#planned = null;
      return this.#claim();
    });
    this.#last = this.#planned.catch(() => {});
    return this.#planned;
  }

  /** Ask for nothing more; resolves once the last claim is answered. */
  close() {
    this.#closed = true;
    return this.#last;
  }

  async #claim() {
    if (this.#closed) return;
    const { project, annotator, outbox } = this.#link;
    const [current, anew] = [this.#current, this.#astray || this.away];
    const upcoming = anew ? [] : [...this.upcoming];
    const open = current === null ? [] : [current];
    // Until the server has a frame's last save, it takes the frame for waiting and would hand it out again.
    const unsent = outbox.unsent.flatMap(({ save }) => (save ? [save] : []));
    const keep = this.away
      ? []
      : [...new Set([...open, ...upcoming, ...this.held, ...unsent.map((save) => save.frame)])].slice(0, MOST_KEPT);
    const wanted = Math.max(Math.min(Math.floor(this.left * SHARE_PREFETCHED), MOST_PREFETCHED), this.#needed);
    this.#needed = 0;
    const watched = [...open.flatMap((id) => this.#withNeighbours(id)), ...upcoming, ...this.held];
    const receive = this.frames.receiver();
    /**
     * @type {{fresh: number[], frames: Frame[], waiting: number[]} &
     *   Pick<Feed, "taken" | "left" | "proposing" | "borders" | "returned" | "removed">}
     */
    const answer = await post("claim", {
      ...{ project, annotator, queue: this.queue.id, holder: this.#holder, keep },
      after: upcoming.at(-1) ?? current,
      count: this.away ? 0 : Math.max(wanted - upcoming.length, 0),
      seen: Object.fromEntries(watched.map((id) => [id, this.frames.ready(id)?.frame.changed ?? 0])),
    });
    answer.frames.forEach(receive);
    [this.proposing, this.borders, this.returned] = [answer.proposing, answer.borders, answer.returned];
    const still = anew ? [] : this.upcoming.filter((id) => answer.waiting.includes(id) && !(id in answer.taken));
    this.upcoming = [...still, ...answer.fresh].filter((id) => id !== this.#current);
    if (anew) this.#astray = current !== this.#current;
    [this.taken, this.removed] = [answer.taken, answer.removed];
    const finished = unsent.filter(({ action }) => action !== "edit" && action !== "include");
    this.left = answer.left - answer.waiting.filter((id) => finished.some((save) => save.frame === id)).length;
  }

  /** A frame and those that the arrow keys lead to. @param {number} id */
  #withNeighbours(id) {
    const ids = this.frames.ready(id)?.frame.neighbours.map(([neighbour]) => neighbour) ?? [id];
    const place = ids.indexOf(id);
    return ids.slice(Math.max(place - 1, 0), place + 2);
  }
}
