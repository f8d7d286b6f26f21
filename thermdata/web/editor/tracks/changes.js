/** @import {MadeChange, TrackChange} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Entry} from "../sync/outbox.js" */
import { newKey } from "../sync/api.js";
import { count, frameName } from "../words.js";

/** @typedef {TrackChange & {frame: number}} Request */
/** @typedef {{text: string, key?: string, forced?: Request}} Report What came of a change, and what can be done next. */

/**
 * Changes to a person over many frames. They go through the outbox, and the server makes them. It also applies them to
 * edits that were made before this tab saw their result.
 */
export class TrackChanges {
  /** Of the last change, until the annotator moves on. @type {Report | null} */
  report = null;
  /** @type {{key: string, request: Request, at: number}[]} */
  #made = [];
  /** @type {Request[]} */
  #undone = [];
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    const { link, signal } = editor;
    const entryOf = (/** @type {Event} */ event) => /** @type {CustomEvent<Entry>} */ (event).detail;
    link.outbox.addEventListener("delivery", (event) => this.#delivered(entryOf(event)), { signal });
    link.outbox.addEventListener("refusal", (event) => this.#refused(entryOf(event)), { signal });
  }

  /** Whether the last change, to this recording, is newer than the open frame's last edit that can be undone. */
  get canUndo() {
    const [last, { current, route }] = [this.#made.at(-1), this.#editor];
    if (!last || !current || !route.timeline?.row(last.request.frame)) return false;
    return last.at > current.savedAt || (!current.past.length && last.at > (current.covered.at(-1)?.savedAt ?? -1));
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  /** @param {TrackChange} change */
  make(change) {
    this.#undone = [];
    if (this.#editor.current) this.#request({ frame: this.#editor.current.frame.id, ...change });
  }

  undo(key = this.#made.at(-1)?.key) {
    const place = this.#made.findIndex((made) => made.key === key);
    if (place >= 0) this.#undone.push(this.#made.splice(place, 1)[0].request);
    this.#send("undo", { key });
  }

  redo() {
    const request = this.#undone.pop();
    if (request) this.#request(request);
  }

  /** Make the last change again, in other people's frames too. @param {Report} report */
  force({ key, forced }) {
    this.undo(key);
    if (forced) this.make(forced);
  }

  /** @param {number} track @param {string} name */
  rename(track, name) {
    this.#send("rename", { frame: this.#editor.current?.frame.id, track, name });
  }

  /** @param {Request} request */
  #request(request) {
    const key = newKey();
    this.#made.push({ key, request, at: performance.now() });
    this.#send("change", { ...request, key });
  }

  /** @param {string} verb @param {object} message */
  #send(verb, message) {
    const editor = this.#editor;
    const { current, link } = editor;
    editor.anchor = null;
    this.report = { text: "This change is kept in this browser, and shows once the server has it." };
    const about = current ? `a person in ${frameName(current.frame)}` : "a person";
    link.outbox.add({ about, route: `tracks/${verb}`, message: { annotator: link.annotator, ...message } });
  }

  /** @param {Entry} entry */
  async #delivered({ route, message, answer }) {
    if (!route?.startsWith("tracks/") || !message) return;
    const editor = this.#editor;
    const [{ frames }, { current }] = [editor.route.feed, editor];
    const request = this.#made.find(({ key }) => key === message.key)?.request;
    const report = answer && reportOf(answer, request);
    this.report = report;
    frames.forgetAllBut(current);
    if (current) await frames.stored(current.frame.id).then(frames.receiver(), () => {});
    if (editor.person >= editor.people.length) editor.resetTools();
    await editor.lanes.refresh(true);
  }

  /** A refused change holds nobody's work, so it needn't stay. @param {Entry} entry */
  #refused(entry) {
    if (!entry.route?.startsWith("tracks/")) return;
    this.#made = this.#made.filter(({ key }) => key !== entry.message?.key);
    this.report = {
      text: `Nothing was changed. ${this.#editor.link.outbox.entries.find(({ id }) => id === entry.id)?.refusal}`,
    };
    this.#editor.link.outbox.remove(entry);
  }
}

/** @param {MadeChange} made @param {Request | undefined} request @returns {Report} */
function reportOf({ key, description, frames, theirs, blind, renumbers, undone, edited }, request) {
  if (undone) {
    const kept = edited
      ? ` ${count(edited, "frame")} edited since stayed as ${edited === 1 ? "it is" : "they are"}.`
      : "";
    return { text: `Undone: ${description[0].toLowerCase()}${description.slice(1)}.${kept}` };
  }
  const spared = theirs > 0 && !renumbers && !request?.force;
  const others = `${count(theirs, "frame")} that others labelled or have open`;
  const text = [
    `${description} in ${count(frames, "frame")}.`,
    theirs && (spared ? `Left alone: ${others}.` : `That includes ${others}.`),
    blind && `Left alone: ${count(blind, "blind frame")}.`,
  ];
  return {
    text: text.filter(Boolean).join(" "),
    key,
    forced: spared && request ? { ...request, force: true } : undefined,
  };
}
