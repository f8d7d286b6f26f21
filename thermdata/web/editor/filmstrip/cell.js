/** @import {Joint, Person, Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Gesture} from "../stage/gestures.js" */
/** @import {Hit} from "../stage/hit.js" */
/** @import {LocalFrame} from "../sync/local-frame.js" */
import { NO_TRACK, withTouched } from "../pose/person.js";
import { compare } from "../pose/proposal.js";
import { partOf } from "../pose/skeleton.js";
import { View } from "../stage/view.js";

/** The person in one frame, from web/filmstrip.py. `row` is their place in the frame's people, if they have one. */
/** @typedef {{person: Person, row: number | null, keyframe: boolean, doubt: number[], benefit: number}} Pose */

const DOUBTFUL_FROM = 0.28;
/** More rings would hide the person, and point at nothing. */
const MOST_RINGS = 3;

/** One frame of the filmstrip, with the one person that it shows. It is a `Scene`, so the stage's gestures work in it. */
export class Cell {
  /** The person as shown. A filled pose isn't in the frame until it is corrected or accepted. @type {Person | null} */
  pose = null;
  /** The one of the frame's people that the pose stands for. @type {Person | null} */
  own = null;
  /** The pose that the annotator has had the chance to see. @type {Person | null} */
  painted = null;
  /** Likewise, the people of the whole frame. @type {Person[] | null} */
  paintedWhole = null;
  isKeyframe = false;
  /** The joints of a filled pose that get a ring. @type {number[] | null} */
  doubtful = null;
  benefit = 0;
  /** @type {Person[] | null} */
  draft = null;

  view = new View();
  person = 0;
  /** @type {number | null} */
  joint = null;
  /** @type {Hit | null} */
  hover = null;
  /** @type {Point | null} */
  pointer = null;
  /** @type {Gesture | null} */
  gesture = null;
  /** @type {Editor["tool"]} */
  tool = "edit";
  guide = null;
  overlayHidden = false;
  isDrawing = false;

  /** @param {LocalFrame} local */
  constructor(local) {
    this.local = local;
    this.view.frame = local.frame;
  }

  get frame() {
    return this.local.frame;
  }

  get current() {
    return this;
  }

  get people() {
    return this.draft ?? (this.pose ? [this.pose] : []);
  }

  get selected() {
    return this.people.at(0);
  }

  /** Whether the frame needs no more accepting. */
  get isDone() {
    return this.local.isFinished && !this.local.isAmended;
  }

  get isAccepted() {
    return this.pose !== null && this.pose === this.own && !this.awaits(this.pose);
  }

  /** Whether only a look at the whole frame is missing. Nobody is taken for an answer only if a model has looked. */
  get isReady() {
    const { people, proposal, base } = this.frame;
    return !this.isDone && !people.some((person) => this.awaits(person)) && (proposal !== null || base !== null);
  }

  /** Whether one of the frame's people has yet to be accepted. @param {Person} person */
  awaits(person) {
    return !person.accepted && !this.local.isFinished;
  }

  /** @param {Joint} joint */
  isDoubtful(joint) {
    const place = this.pose?.joints.indexOf(joint) ?? -1;
    return this.doubtful?.includes(place) ?? false;
  }

  /** @param {Person} person @param {number} joint */
  isEstimated(person, joint) {
    return this.local.isEstimated(this.doubtful ? { ...person, origin: "model" } : person, joint);
  }

  /** @param {number} _person @param {number | null} [joint] */
  select(_person, joint = null) {
    [this.joint, this.hover] = [joint, null];
  }

  /** Show one of the frame's people as they are, or nobody. @param {Person | null} own */
  showOwn(own, isKeyframe = false) {
    Object.assign(this, { own, pose: own, isKeyframe, doubtful: null, benefit: 0 });
  }

  /** @param {Pose | undefined} filled @param {Person[]} people The frame's, when the fill was asked for. */
  showFilled(filled, people) {
    this.showOwn(filled && filled.row !== null ? people[filled.row] : null, filled?.keyframe);
    if (filled && !filled.keyframe)
      Object.assign(this, { pose: filled.person, doubtful: mostDoubtful(filled.doubt), benefit: filled.benefit });
  }

  /** After the frame has changed, tell again which of its people the pose stands for. */
  findAgain() {
    const { pose, frame } = this;
    if (!pose || (this.own && !this.isStale)) return;
    const same = frame.people.find(({ track }) => track !== NO_TRACK && track === pose.track);
    const own = same ?? (this.own && compare([this.own], frame.people).pairs.at(0)?.now) ?? null;
    if (this.isKeyframe || own?.touched.length || (own && !this.awaits(own))) this.showOwn(own, own !== null);
    else this.own = own;
  }

  /** A changed copy of the pose, with the changed joints marked as touched. @param {Person} person */
  corrected(person) {
    return withTouched(person, this.pose ? [this.pose] : []);
  }

  /** The frame's people with this one in the person's place. @param {Person | null} person */
  peopleWith(person) {
    const { people } = this.frame;
    const place = this.own ? people.indexOf(this.own) : people.length;
    return people.toSpliced(place, 1, ...(person ? [person] : []));
  }

  /** Whether the frame has changed under the pose, so that it can't be told whom that would replace. */
  get isStale() {
    return this.own !== null && !this.frame.people.includes(this.own);
  }
}

/** In thermal images the face is nearly always in doubt, so it is left out. @param {number[]} doubt */
function mostDoubtful(doubt) {
  const joints = [...doubt.keys()].filter((joint) => doubt[joint] >= DOUBTFUL_FROM && partOf(joint) !== "head");
  return joints.sort((a, b) => doubt[b] - doubt[a]).slice(0, MOST_RINGS);
}
