/** @import {Person, Point, Session} from "../types.js" */
/** @import {LocalFrame} from "../sync/local-frame.js" */
/** @import {Link} from "../sync/frame-cache.js" */
/** @import {Filmstrip} from "../filmstrip/filmstrip.js" */
/** @import {Guide} from "./guide.js" */
/** @import {Gesture} from "../stage/gestures.js" */
/** @import {Hit} from "../stage/hit.js" */
import { NO_TRACK } from "../pose/person.js";
import { compare } from "../pose/proposal.js";
import { PLAIN } from "../stage/tone.js";
import { View } from "../stage/view.js";
import { Colours } from "../sync/colours.js";
import { outboxOf } from "../sync/outbox.js";
import { Pictures } from "../sync/pictures.js";
import { Raws } from "../sync/raws.js";
import { TrackChanges } from "../tracks/changes.js";
import { Lanes } from "../tracks/lanes.js";
import { recall } from "./preferences.js";
import { Route } from "./route.js";

const MESSAGE_MS = 4000;

/** Everything that the screen shows. Whoever changes it calls `update`. */
export class Editor {
  /** @type {LocalFrame | null} */
  current = null;
  /** The frame that the annotator has had the chance to see. @type {LocalFrame | null} */
  painted = null;
  /** The selected person's place in `people`. */
  person = 0;
  /** @type {number | null} */
  joint = null;
  /** @type {Hit | null} */
  hover = null;
  /** Where the pointer is on the stage. @type {Point | null} */
  pointer = null;
  /** @type {"edit" | "move" | "find" | "box" | "crowd"} */
  tool = "edit";
  /** @type {Guide | null} */
  guide = null;
  /** @type {Gesture | null} */
  gesture = null;
  /** Another version of the frame, shown in place of the label. @type {Person[] | null} */
  preview = null;
  /** The neighbour that is shown while they play. @type {{image: string, offset: number} | null} */
  playing = null;
  /** The frame at the other end of the range that activities are given to. @type {number | null} */
  anchor = null;
  /** While it is open, it covers the frame. @type {Filmstrip | null} */
  filmstrip = null;
  overlayHidden = false;
  showsChanges = false;
  /** Whether the selected person's box gets the whole range of greys. */
  stretched = false;
  tone = recall("tone", PLAIN);
  /** How much of the colour camera's picture is laid over the thermal one, from 0 to 1. */
  colourShare = 0;
  message = "";
  view = new View();
  pictures = new Pictures();
  colours = new Colours(() => this.update());
  #raws = new Raws(() => this.update());
  /** Brings the screen up to date. */
  render = () => {};
  #frameRequest = 0;
  #messageTimer = 0;

  /** @param {Session} session @param {HTMLElement} root @param {AbortSignal} signal Ends with the page. */
  constructor(session, root, signal) {
    this.session = session;
    this.root = root;
    this.signal = signal;
    const { project, annotator, signed_in } = session;
    /** @type {Link} */
    this.link = { project, annotator, outbox: outboxOf(project, signed_in ? annotator : null) };
    this.route = new Route(this);
    this.lanes = new Lanes(this);
    this.trackChanges = new TrackChanges(this);
    this.link.outbox.addEventListener("change", () => this.update(), { signal });
  }

  get people() {
    return this.preview ?? this.current?.people ?? [];
  }

  get selected() {
    return this.people.at(this.person);
  }

  /** Undefined if the frame's image is missing. */
  get picture() {
    return this.current ? this.pictures.ready(this.current.frame.image) : undefined;
  }

  /** What brightness and contrast work on, if the frame has raw values and they have arrived. */
  get raw() {
    const { current, tone } = this;
    return current && (tone.brightness || tone.contrast) ? this.#raws.of(current.frame) : null;
  }

  /** The colour picture, or why it isn't there; null unless it is to be shown. */
  get colour() {
    const { current, colourShare } = this;
    return current?.frame.colour && colourShare ? this.colours.of(current.frame) : null;
  }

  /** Whether the frame is on screen, so that a key can't change one that nobody has seen. */
  get isReady() {
    return this.current !== null && this.painted === this.current && !this.route.isMoving;
  }

  /** Whether a drag on the stage draws a box. */
  get isDrawing() {
    return this.tool !== "edit" && this.tool !== "move";
  }

  get canEdit() {
    return this.isReady && this.picture !== undefined && !this.current?.frame.locked;
  }

  /** What a key acts on: whatever is under the pointer, else the selection. */
  get target() {
    const { hover, person, joint } = this;
    if (hover?.kind === "joint") return { person: hover.person, joint: hover.joint };
    return { person, joint };
  }

  /** Draw again before the next paint. */
  update() {
    this.#frameRequest ||= requestAnimationFrame(() => {
      this.#frameRequest = 0;
      if (!this.signal.aborted) this.render();
    });
  }

  /** @param {string} message */
  say(message) {
    this.message = message;
    clearTimeout(this.#messageTimer);
    if (message) this.#messageTimer = setTimeout(() => this.say(""), MESSAGE_MS);
    this.update();
  }

  /** @param {number} person @param {number | null} [joint] */
  select(person, joint = null) {
    [this.person, this.joint, this.hover] = [person, joint, null];
  }

  /**
   * Save a change to one person.
   * @param {number} person @param {(person: Person) => Person} change
   */
  change(person, change) {
    this.current?.edit(this.people.with(person, change(this.people[person])));
  }

  /** End the drag or nudge in progress, and save it. */
  settle() {
    const { gesture, current } = this;
    this.gesture = null;
    gesture?.end?.();
    if (current?.draft) current.edit(current.draft);
    this.update();
  }

  /** Back to plain editing, as after the people were replaced. */
  resetTools() {
    this.guide?.end();
    this.select(this.person < this.people.length ? this.person : 0);
    [this.tool, this.guide] = ["edit", null];
  }

  /** @param {LocalFrame | null} current */
  show(current) {
    this.settle();
    this.guide?.end();
    const sameRecording = current?.frame.recording_id === this.current?.frame.recording_id;
    const before = sameRecording ? this.selected : undefined;
    if (this.current) this.current.shownAt = Infinity;
    if (current) current.shownAt = performance.now();
    [this.current, this.preview, this.overlayHidden] = [current, null, false];
    // Proposals come in the order of their scores, so the same person is found by their track, or their place.
    const tracked = before && before.track !== NO_TRACK && this.people.find(({ track }) => track === before.track);
    const same = tracked || (before && compare([before], this.people).pairs.at(0)?.now);
    this.person = same ? this.people.indexOf(same) : 0;
    this.resetTools();
    if (!sameRecording) this.anchor = null;
    if (current) this.view.follow(current.frame, sameRecording ? current.people : []);
    this.say("");
  }
}
