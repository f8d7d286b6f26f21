/** @import {Action, Frame, Joint, Person, Save, State} from "../types.js" */
/** @import {Link} from "./frame-cache.js" */
import { isSuspect } from "../pose/findings.js";
import { samePeople, withTouched } from "../pose/person.js";
import { doubtsOf } from "../pose/proposal.js";
import { OCCLUDED } from "../pose/skeleton.js";
import { limits, valid } from "../pose/validity.js";
import { frameName } from "../words.js";
import { newKey } from "./api.js";

/** @type {Partial<Record<Action, State>>} */
const STATE_AFTER = { accept: "done", approve: "approved", send_back: "sent_back" };

/** A proposal that has been on screen for this long is being judged, so no other takes its place. */
const SETTLED_MS = 500;

/** A frame as this tab has it: what the server last said, with the annotator's own saves on top. */
export class LocalFrame {
  /** The people in the middle of a drag, not saved yet. @type {Person[] | null} */
  draft = null;
  /** Active time since the last save. */
  seconds = 0;
  /** When this tab last saved it, by performance.now(). */
  savedAt = -1;
  /** Since when it is on screen, by performance.now(). */
  shownAt = Infinity;
  /** While the model looks for somebody whom the annotator pointed at. */
  isFinding = false;
  /** @type {Person[][]} */
  past = [];
  /** @type {Person[][]} */
  future = [];
  /** Edits that can't be undone while a track change lies on top of them, the latest last. */
  covered = /** @type {{people: Person[], past: Person[][], savedAt: number}[]} */ ([]);
  #doubts;
  #link;

  /** @param {Frame} frame @param {Link} link */
  constructor(frame, link) {
    this.frame = frame;
    this.#doubts = doubtsOf(frame.proposal);
    this.#link = link;
  }

  get people() {
    return this.draft ?? this.frame.people;
  }

  get isFinished() {
    return this.frame.state === "done" || this.frame.state === "approved";
  }

  /** Whether a finished frame has edits that won't count until it is accepted again. */
  get isAmended() {
    return this.isFinished && !samePeople(this.frame.people, this.frame.accepted ?? []);
  }

  /** Accepting a frame settles the model's doubts, and invites the audit's. @param {Joint} joint */
  isDoubtful(joint) {
    return this.isFinished ? isSuspect(this.frame, joint) : this.#doubts(joint);
  }

  /**
   * Whether a joint is occluded only by the model's estimate, which holds once the person is accepted.
   * @param {Person} person @param {number} joint
   */
  isEstimated({ joints, origin, touched, accepted }, joint) {
    const isProposed = (origin === "model" || origin === "propagated") && !this.isFinished && !accepted;
    return isProposed && joints[joint][2] === OCCLUDED && !touched.includes(joint);
  }

  /** @param {Person[]} people */
  edit(people) {
    this.draft = null;
    if (samePeople(people, this.frame.people) || people.length > limits.people) return;
    this.past.push(this.frame.people);
    this.future = [];
    this.save(
      "edit",
      people.map((person) => withTouched(person, this.frame.people)),
    );
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** @param {Action} action */
  save(action, people = this.frame.people, note = "") {
    const { id, base, proposal, blind, track_change } = this.frame;
    const { annotator, outbox } = this.#link;
    if (people.some((person) => valid(person, this.frame) !== person))
      people = people.map((person) => valid(person, this.frame));
    const label = { frame: id, people, proposal: proposal?.id ?? null, blind, track_change };
    const save = { ...label, annotator, key: newKey(), base, action, note, seconds: this.seconds };
    this.seconds = 0;
    this.savedAt = performance.now();
    this.apply(save);
    outbox.add({ about: frameName(this.frame), save });
  }

  /** Do to the frame what the server will do with this save. @param {Save} save */
  apply({ key, annotator, action, people, note }) {
    const { state, state_if_included: before, sent_back } = this.frame;
    const included = STATE_AFTER[action] ?? (action === "edit" && before === "unlabelled" ? "draft" : before);
    const isExcluded = action === "exclude" || (action === "edit" && state === "excluded");
    this.frame = {
      ...this.frame,
      base: key,
      author: action === "edit" && samePeople(people, this.frame.people) ? this.frame.author : annotator,
      people,
      state: isExcluded ? "excluded" : included,
      state_if_included: included,
      ...((action === "accept" || action === "approve") && { accepted: people, accepted_by: annotator }),
      sent_back: action === "send_back" ? { author: annotator, note } : action === "approve" ? null : sent_back,
    };
  }

  /** Take the server's newer copy. @param {Frame} frame */
  adopt(frame) {
    const own = this.frame;
    const sameTracks = frame.track_change === own.track_change;
    const isJudged = performance.now() - this.shownAt > SETTLED_MS && own.people.length > 0 && sameTracks;
    if (isJudged && own.base === null && frame.base === null && !frame.blind && frame.proposal?.id !== own.proposal?.id)
      return;
    const sameLabel = frame.base === own.base && frame.proposal?.id === own.proposal?.id && sameTracks;
    if (!sameLabel) [this.past, this.future] = [sameTracks ? [] : this.#pastUnder(frame), []];
    // The server gives added people their tracks.
    const tracks = frame.people.map(({ track }) => track);
    const isTracked = own.people.every(({ track }, place) => track === (tracks[place] ?? track));
    const people = isTracked ? own.people : own.people.map((person, place) => ({ ...person, track: tracks[place] }));
    this.frame = sameLabel ? { ...frame, people } : frame;
    this.#doubts = doubtsOf(frame.proposal);
  }

  /** The edits that an undone track change has uncovered. A new change covers the present ones. @param {Frame} frame */
  #pastUnder(frame) {
    const { people, track_change } = this.frame;
    const last = this.covered.at(-1);
    if (frame.track_change > track_change) {
      if (this.past.length) this.covered.push({ people, past: this.past, savedAt: this.savedAt });
    } else if (last && samePeople(last.people, frame.people)) {
      this.covered.pop();
      return last.past;
    }
    return [];
  }

  /** @param {Person[][]} from @param {Person[][]} to */
  #travel(from, to) {
    const people = from.pop();
    if (!people) return;
    to.push(this.frame.people);
    this.save("edit", people);
  }
}
