/** @import {Editor} from "./editor.js" */
import { UNREACHABLE, get, statusOf } from "../sync/api.js";
import { Feed } from "../sync/feed.js";
import { holder } from "../sync/holder.js";
import { Recent } from "../sync/recent.js";
import { Timeline } from "../sync/timeline.js";
import { reason } from "../words.js";

const LONGEST_TRAIL = 500;
const TIMELINES_KEPT = 20;

/** The annotator's way through the frames: which queue they are in, where they have been, and what comes next. */
export class Route {
  /** While the next frame is being fetched. */
  isMoving = false;
  /** The frames left behind, for the way back. @type {number[]} */
  #behind = [];
  /** The frames that were backed out of, for the way forward again. @type {number[]} */
  #undone = [];
  /** @type {Recent<number, Timeline>} */
  #timelines = new Recent(TIMELINES_KEPT);
  #moves = 0;
  /** When the session that the editor has was asked for. */
  #sessionAsked = 0;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.feed = new Feed(editor.link, editor.session.queues[0], holder);
  }

  get timeline() {
    const recording = this.#editor.current?.frame.recording_id;
    if (recording === undefined) return null;
    return this.#timelines.get(recording) ?? this.#timelines.set(recording, new Timeline(recording));
  }

  /**
   * Start on a queue, at its first free frame unless one is named.
   * @param {string} id @param {number | null} [frame]
   */
  async enter(id, frame = null) {
    const editor = this.#editor;
    const queue = editor.session.queues.find((each) => each.id === id) ?? editor.session.queues[0];
    const earlier = this.feed;
    this.feed = new Feed(editor.link, queue, holder);
    [this.#behind, this.#undone] = [[], []];
    editor.show(null);
    editor.showsChanges = queue.purpose === "review";
    this.isMoving = true;
    await earlier.close();
    if (frame !== null) await this.jump(frame);
    const complaint = queue.id === id ? editor.message : "That queue no longer exists.";
    if (!editor.current) await this.advance();
    if (complaint) editor.say(complaint);
  }

  /** Go on to the queue's next frame, or to its end. */
  advance() {
    return this.#move(this.feed.next(), (from) => this.#leave(from));
  }

  /** The open frame's recording has been removed. Start on the queue afresh, as nothing that is kept may hold. */
  async leaveRemoved() {
    const editor = this.#editor;
    const name = editor.current?.frame.recording;
    editor.filmstrip?.close();
    await this.refreshSession();
    await this.enter(this.feed.queue.id);
    editor.say(`The recording ${name} was removed.`);
  }

  /** @param {number} id */
  jump(id) {
    return this.#move(id, () => ([this.#behind, this.#undone] = [[], []]));
  }

  /** To the neighbour in time. @param {1 | -1} direction */
  async step(direction) {
    const id = this.#neighbour(direction);
    if (id !== undefined) await this.jump(id);
    else this.#editor.say(`This is the recording's ${direction < 0 ? "first" : "last"} frame.`);
  }

  /** Back the way that the annotator came, and from there back in time. */
  back() {
    const id = this.#behind.at(-1);
    if (id === undefined) return this.step(-1);
    return this.#move(id, (from) => {
      this.#behind.pop();
      if (from !== null) this.#undone.push(from);
    });
  }

  /**
   * On without accepting: through time in a queue that runs through recordings, as far as somebody else's stretch.
   * Otherwise to the queue's next frame.
   */
  forward() {
    const { purpose, chosen, id } = this.feed.queue;
    const inTime = purpose === "label" && !chosen && id !== "sent-back";
    const retraced = this.#undone.at(-1);
    const later = inTime ? this.#neighbour(1) : undefined;
    const next = retraced ?? (later === undefined || this.feed.borders.includes(later) ? this.#another() : later);
    return this.#move(next, (from) => this.#leave(from, this.#undone.slice(0, -1)));
  }

  get canGoBack() {
    return this.#behind.length > 0 || this.#neighbour(-1) !== undefined;
  }

  /** Fetch the queues' counts and the activities again. */
  async refreshSession() {
    const { project, annotator } = this.#editor.link;
    const asked = performance.now();
    const session = await get("session", { project, annotator });
    if (asked < this.#sessionAsked) return; // Overtaken by a later answer, which may have a new queue.
    this.#sessionAsked = asked;
    // A new object would rebuild the lists that show it, under the pointer.
    if (JSON.stringify(session) !== JSON.stringify(this.#editor.session)) this.#editor.session = session;
    this.#editor.update();
  }

  /** Put the frame and the queue in the address, so that a reload or a link leads here. */
  keepAddress() {
    const { current, signal } = this.#editor;
    if (signal.aborted || !location.pathname.endsWith("/annotate")) return;
    const query = `?queue=${this.feed.queue.id}${current ? `&frame=${current.frame.id}` : ""}`;
    if (location.search !== query) history.replaceState(history.state, "", query);
  }

  /**
   * Open a frame once it and its image are at hand, which they usually are. Of two moves, the later one wins.
   * @param {number | Promise<number | null>} destination @param {(from: number | null) => void} arrived
   */
  async #move(destination, arrived) {
    const [editor, feed, move] = [this.#editor, this.feed, ++this.#moves];
    const isWanted = () => move === this.#moves && feed === this.feed && !editor.signal.aborted;
    this.isMoving = true;
    editor.settle();
    try {
      const id = await destination;
      const current = id === null ? null : await feed.frames.load(id);
      await (current ? editor.pictures.load(current.frame.image) : this.refreshSession());
      if (!isWanted()) return;
      arrived(editor.current?.frame.id ?? null);
      feed.arrive(id);
      if (current || editor.current) editor.show(current);
    } catch (error) {
      const offline = statusOf(error) === UNREACHABLE;
      if (isWanted()) editor.say(offline ? "That frame can't be fetched until the server is back." : reason(error));
    } finally {
      if (isWanted()) this.isMoving = false;
      editor.update();
    }
  }

  /** @param {number | null} from @param {number[]} [undone] */
  #leave(from, undone = []) {
    if (from !== null) this.#behind = [...this.#behind.slice(-LONGEST_TRAIL), from];
    this.#undone = undone;
  }

  async #another() {
    const id = await this.feed.next();
    if (id === null) throw new Error("No other frame is waiting in this queue.");
    return id;
  }

  /** @param {1 | -1} direction @returns {number | undefined} */
  #neighbour(direction) {
    const frame = this.#editor.current?.frame;
    return frame?.neighbours[frame.neighbours.findIndex(([id]) => id === frame.id) + direction]?.[0];
  }
}
