/** @import {Point} from "../types.js" */
/** @import {Editor} from "./editor.js" */
import { fitBox, moveJoint, newPerson } from "../pose/person.js";

/** Placing joints one after another, on a new person or on one who lacks them. */
export class Guide {
  /** For each joint so far, whether it made an edit; a skipped one doesn't. @type {boolean[]} */
  #steps = [];
  #editor;
  #frame;

  /** @param {Editor} editor @param {number | null} person Null for a new one. @param {number[]} joints */
  constructor(editor, person, joints) {
    this.#editor = editor;
    this.#frame = editor.current;
    this.isNew = person === null;
    this.person = person;
    this.joints = joints;
  }

  get done() {
    return this.#steps.length;
  }

  get joint() {
    return this.joints[this.done];
  }

  /**
   * Put the joint somewhere, until `confirm`.
   * @param {Point} point @param {number} visibility
   */
  hold(point, visibility) {
    const { current } = this.#editor;
    if (!current) return;
    const { people } = current.frame;
    const place = (this.person ??= people.length);
    const person = moveJoint(people[place] ?? newPerson([0, 0, 0, 0]), this.joint, point, current.frame, visibility);
    current.draft = people.toSpliced(place, 1, this.isNew ? fitBox(person, current.frame) : person);
    this.#editor.select(place, this.joint);
  }

  confirm() {
    const { current } = this.#editor;
    const edits = current?.past.length;
    if (current?.draft) current.edit(current.draft);
    this.#advance(current?.past.length !== edits);
  }

  skip() {
    this.#advance(false);
  }

  back() {
    if (!this.done) this.#editor.guide = null;
    if (this.#steps.pop()) this.#editor.current?.undo();
    if (this.isNew && !this.#steps.includes(true)) this.person = null;
    this.#editor.select(this.person ?? 0);
  }

  /** Stop placing. A single joint makes no person, so a new one with no more is taken back. */
  end() {
    const editor = this.#editor;
    editor.guide = null;
    if (!this.isNew || this.#steps.filter(Boolean).length !== 1 || editor.current !== this.#frame) return;
    editor.current?.undo();
    editor.current?.future.pop();
    editor.select(0);
    editor.say("One joint is too few for a person, so nobody was added.");
  }

  /** @param {boolean} edited */
  #advance(edited) {
    this.#steps.push(edited);
    if (this.done === this.joints.length) this.end();
  }
}
