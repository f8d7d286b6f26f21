// Changes on their way to the server.
//
// Each is written to localStorage, under a name of its own, before it is sent, and removed once the server has it. So
// it outlives the tab, and tabs never overwrite each other. Any tab may send any entry: all go in order, and the server
// stores a key only once. Where people sign in, an entry waits for its own author.

/** @import {Save, Tagging} from "../types.js" */
import { reason } from "../words.js";
import { newKey, post, statusOf } from "./api.js";

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {number} order
 * @property {string} about The frame's name, for messages.
 * @property {Save} [save]
 * @property {Tagging & {annotator: string}} [tagging]
 * @property {string} [route] Of any other change.
 * @property {{annotator: string} & Record<string, any>} [message]
 * @property {any} [answer]
 * @property {string} [outcome]
 * @property {string} [rival] Who saved first, once the server has kept this save as a conflict.
 * @property {string} [refusal] Why the server won't take it.
 */

/** Long enough to paint first: on a small computer, the request and the server would compete with that. */
const SEND_AFTER_MS = 50;
const RETRY_MS = 1500;
const REFUSED = [400, 413, 422];
const SERVER_FAULT = 500;

/** @type {Map<string, Outbox>} */
const outboxes = new Map();

/**
 * A project's outbox lasts as long as the tab, so it keeps sending while other pages are shown.
 * @param {string} project @param {string | null} member Who is signed in, where people sign in.
 */
export function outboxOf(project, member) {
  const name = `${project}:${member}`;
  const outbox = outboxes.get(name) ?? new Outbox(project, member);
  outboxes.set(name, outbox);
  return outbox;
}

/** @param {Entry} entry */
export function messageOf({ save, tagging, message }) {
  return save ?? tagging ?? message;
}

/** @param {Entry} entry */
function authorOf(entry) {
  return messageOf(entry)?.annotator;
}

/** Fires "change", and "delivery" and "refusal" with the entry as their detail. A delivered one has its `answer`. */
export class Outbox extends EventTarget {
  /** Why the last attempt to send failed. @type {unknown} */
  failure = null;
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  /** The entries that localStorage had no room for. @type {Set<string>} */
  #volatile = new Set();
  #project;
  #member;
  #prefix;
  #sending = false;
  #retry = 0;

  /** @param {string} project @param {string | null} member */
  constructor(project, member) {
    super();
    this.#member = member;
    this.#project = project;
    this.#prefix = `thermdata:outbox:${project}:`;
    for (const name of Object.keys(localStorage)) this.#read(name);
    addEventListener("storage", ({ key }) => {
      if (key && this.#read(key)) this.#sendLater();
    });
    addEventListener("online", () => this.send());
    addEventListener("beforeunload", (event) => {
      if (this.needsTab) event.preventDefault();
    });
    void this.send();
  }

  /** Oldest first. Those of somebody who was signed in earlier are neither sent nor shown. */
  get entries() {
    return [...this.#entries.values()].filter((entry) => this.#isOwn(entry)).sort((a, b) => a.order - b.order);
  }

  /** The author of each change that waits for somebody else to sign in. */
  get awaited() {
    return [...this.#entries.values()]
      .filter((entry) => !this.#isOwn(entry) && entry.rival === undefined)
      .map(authorOf);
  }

  get unsent() {
    return this.entries.filter((entry) => entry.rival === undefined && entry.refusal === undefined);
  }

  /** The saves that the server's copy of a frame doesn't show: those not sent yet, and conflicts not settled yet. */
  get unsettled() {
    return this.entries.flatMap((entry) => (entry.save && entry.refusal === undefined ? [entry.save] : []));
  }

  /** Whether closing the tab would lose something. */
  get needsTab() {
    return this.#volatile.size > 0;
  }

  /** @param {Pick<Entry, "about" | "save" | "tagging" | "route" | "message">} change */
  add(change) {
    const order = Math.max(Date.now(), (this.entries.at(-1)?.order ?? 0) + 1);
    this.#write({ id: newKey(), order, ...change });
    setTimeout(() => this.send(), SEND_AFTER_MS);
  }

  /** @param {Entry} entry */
  retry(entry) {
    this.#write({ ...entry, refusal: undefined });
    void this.send();
  }

  /** @param {Entry} entry */
  remove({ id }) {
    this.#entries.delete(id);
    this.#volatile.delete(id);
    localStorage.removeItem(this.#prefix + id);
    this.dispatchEvent(new Event("change"));
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    /** Frames whose save made the server fail. They wait, and the others go on. @type {Set<number | undefined>} */
    const stuck = new Set();
    let failure = null;
    for (let entry; (entry = this.unsent.find(({ save }) => !stuck.has(save?.frame)));) {
      try {
        const message = { project: this.#project, ...messageOf(entry) };
        const route = entry.route ?? (entry.save ? "save" : "activity");
        this.#delivered(entry, await post(route, message, { lasting: true }));
      } catch (error) {
        if (REFUSED.includes(statusOf(error) ?? 0)) {
          this.#refused(entry, reason(error));
          continue;
        }
        failure = error;
        if (statusOf(error) !== SERVER_FAULT) break;
        stuck.add(entry.save?.frame);
      }
    }
    this.failure = failure;
    this.#sending = false;
    this.#sendLater();
  }

  /** @param {Entry} entry */
  #isOwn(entry) {
    return this.#member === null || authorOf(entry) === this.#member;
  }

  #sendLater() {
    clearTimeout(this.#retry);
    if (this.unsent.length) this.#retry = setTimeout(() => this.send(), RETRY_MS);
    else this.failure = null;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Entry} entry @param {{outcome: string, rival: string | null} | null} answer */
  #delivered(entry, answer) {
    this.dispatchEvent(new CustomEvent("delivery", { detail: { ...entry, answer, outcome: answer?.outcome } }));
    if (answer?.outcome !== "conflict" || !this.#entries.has(entry.id)) return this.remove(entry);
    // The server has them all; only the last is worth comparing.
    for (const earlier of this.entries) {
      if (earlier.rival !== undefined && earlier.save?.frame === entry.save?.frame) this.remove(earlier);
    }
    this.#write({ ...entry, rival: answer.rival ?? "Somebody" });
  }

  /**
   * Later saves build on what this one built on, so that they still go through.
   * @param {Entry} entry @param {string} refusal
   */
  #refused(entry, refusal) {
    this.#write({ ...entry, refusal });
    const { save } = entry;
    for (const later of this.unsent) {
      if (save && later.save?.base === save.key) this.#write({ ...later, save: { ...later.save, base: save.base } });
    }
    this.dispatchEvent(new CustomEvent("refusal", { detail: entry }));
  }

  /** @param {Entry} entry */
  #write(entry) {
    this.#entries.set(entry.id, entry);
    try {
      localStorage.setItem(this.#prefix + entry.id, JSON.stringify(entry));
    } catch {
      this.#volatile.add(entry.id);
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Catch up with one item of localStorage; return whether it belongs to this outbox. @param {string} name */
  #read(name) {
    if (!name.startsWith(this.#prefix)) return false;
    const [id, text] = [name.slice(this.#prefix.length), localStorage.getItem(name)];
    if (text) this.#entries.set(id, JSON.parse(text));
    else this.#entries.delete(id);
    return true;
  }
}
