/** @import {Editor} from "./editor.js" */
/** @import {Entry} from "../sync/outbox.js" */
import { get, statusOf } from "../sync/api.js";
import { AFTER_PAINT_MS } from "../ui/dom.js";
import { release } from "../sync/holder.js";

const BEAT_MS = 2500;
const AFTER_MOVE_MS = 100;
/** A longer pause is a break, not time spent on the frame. */
const IDLE_MS = 20_000;
/** After this long with no input, the tab's frames return to the queue. */
const AWAY_MS = 5 * 60_000;
const COLOURS_AHEAD = 2;

/**
 * What goes on by itself while the editor is open: timing the work, holding frames, prefetching, hearing of changes.
 */
export class Heartbeat {
  /** Why the server didn't answer the last beat. @type {unknown} */
  failure = null;
  #lastInput = performance.now();
  #timer = 0;
  /** The frame whose carry-over is to be waited for next. @type {number | null} */
  #saved = null;
  #awaitsCarry = false;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    const { signal, link } = editor;
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
      addEventListener(type, () => this.#noteInput(), { capture: true, passive: true, signal });
    }
    addEventListener("online", () => this.beatSoon(), { signal });
    addEventListener("pagehide", () => this.#leave(), { signal });
    link.outbox.addEventListener("delivery", (event) => this.#fetchCarried(event), { signal });
    link.outbox.addEventListener("delivery", (event) => this.#tellIfSetAside(event), { signal });
    link.outbox.addEventListener("delivery", (event) => this.#tellIfJoined(event), { signal });
    link.outbox.addEventListener("refusal", (event) => this.#retract(event), { signal });
    link.outbox.addEventListener("change", () => editor.current || link.outbox.unsent.length || this.beatSoon(), {
      signal,
    });
    signal.addEventListener("abort", async () => {
      clearTimeout(this.#timer);
      editor.settle();
      await editor.route.feed.close();
      release(editor.link);
      editor.pictures.clear();
    });
    this.beatSoon(BEAT_MS);
  }

  beatSoon(delay = AFTER_PAINT_MS) {
    clearTimeout(this.#timer);
    if (!this.#editor.signal.aborted) this.#timer = setTimeout(() => this.#beat(), delay);
  }

  async #beat() {
    const editor = this.#editor;
    const { route } = editor;
    this.beatSoon(BEAT_MS);
    if (route.isMoving) return this.beatSoon(AFTER_MOVE_MS);
    route.keepAddress();
    route.feed.away = performance.now() - this.#lastInput > AWAY_MS;
    try {
      await Promise.all([this.#sync(), route.timeline?.refresh(editor.link)]);
      this.failure = null;
      void editor.lanes.refresh();
      if (!editor.current && !route.isMoving) await (route.feed.left ? route.advance() : route.refreshSession());
    } catch (error) {
      this.failure = error;
      if (statusOf(error) === 400) await this.#leaveLostQueue();
    }
    editor.update();
  }

  async #sync() {
    const editor = this.#editor;
    const { current, route } = editor;
    const before = current?.frame;
    const savedAt = current?.savedAt;
    await route.feed.sync();
    if (!editor.current || editor.signal.aborted) return;
    if (route.feed.removed.includes(editor.current.frame.id)) return route.leaveRemoved();
    const { frame } = editor.current;
    const isOther = before?.base !== frame.base || before?.proposal?.id !== frame.proposal?.id;
    if (current === editor.current && savedAt === current.savedAt && isOther) {
      if (frame.base !== null || editor.guide?.person !== null) editor.resetTools();
      if (frame.author && frame.author !== editor.link.annotator) editor.say(`${frame.author} has changed this frame.`);
    }
    const upcoming = route.feed.upcoming.flatMap((id) => route.feed.frames.ready(id)?.frame.image ?? []);
    editor.pictures.prefetch([...upcoming, ...frame.neighbours.map(([, image]) => image)]);
    for (const id of editor.colourShare ? route.feed.upcoming.slice(0, COLOURS_AHEAD) : []) {
      const next = route.feed.frames.ready(id);
      if (next) editor.colours.of(next.frame);
    }
  }

  /**
   * A save improves the next frame's proposal. Fetch that while the annotator is still on this one.
   * @param {Event} event
   */
  async #fetchCarried(event) {
    this.#saved = /** @type {CustomEvent<Entry>} */ (event).detail.save?.frame ?? this.#saved;
    if (this.#awaitsCarry) return;
    this.#awaitsCarry = true;
    for (let frame; (frame = this.#saved) !== null;) {
      this.#saved = null;
      await get(`frames/${frame}/carried`, {}).then(
        () => this.beatSoon(),
        () => {},
      );
    }
    this.#awaitsCarry = false;
  }

  /** Only in a calibration batch is a second opinion what was asked for. @param {Event} event */
  #tellIfSetAside(event) {
    const { save, outcome, about } = /** @type {CustomEvent<Entry>} */ (event).detail;
    const isAsked = this.#editor.route.feed.queue.purpose === "calibrate";
    if (outcome === "second_opinion" && save?.action === "accept" && !isAsked)
      this.#editor.say(`Your label of ${about} is kept as a second opinion: the frame has somebody else's.`);
  }

  /** The server joins a person's tracks where two stretches meet. @param {Event} event */
  #tellIfJoined(event) {
    const { save, answer } = /** @type {CustomEvent<Entry>} */ (event).detail;
    if (save && answer?.joined) this.#editor.say(`${answer.joined.join(". ")}, who stands there in the next stretch.`);
  }

  /** The owner may have removed the queue. */
  async #leaveLostQueue() {
    const { route } = this.#editor;
    await route.refreshSession().catch(() => {});
    const { id } = route.feed.queue;
    if (!this.#editor.session.queues.some((queue) => queue.id === id))
      await route.enter(id, this.#editor.current?.frame.id);
  }

  #noteInput() {
    const { current, route } = this.#editor;
    const pause = performance.now() - this.#lastInput;
    this.#lastInput += pause;
    if (current && pause < IDLE_MS) current.seconds += pause / 1000;
    if (route.feed.away) {
      route.feed.away = false;
      this.beatSoon();
    }
  }

  /** @param {Event} event */
  #retract(event) {
    const { save } = /** @type {CustomEvent<Entry>} */ (event).detail;
    if (save) this.#editor.route.feed.frames.retract(save);
  }

  #leave() {
    this.#editor.settle();
    void this.#editor.link.outbox.send();
    release(this.#editor.link);
  }
}
