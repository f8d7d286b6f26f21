/** @import {Person, Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Cell} from "./cell.js" */
/** @import {Role, Slot} from "./stretch.js" */
import { NO_TRACK, samePeople } from "../pose/person.js";
import { post } from "../sync/api.js";
import { whenChanged } from "../ui/dom.js";
import { count } from "../words.js";
import { Filler } from "./filler.js";
import { screenSize } from "./prefetch.js";
import { Stretch } from "./stretch.js";

/** @typedef {{cell: Cell, before: Person[], after: Person[], was: Person | null, now: Person | null}} Change */

/** Whole frames to a screen. With more, a missed person is too small to notice. */
const WHOLE_FRAMES = 6;
/** What has been on screen for less than this hasn't been looked at, and can't be accepted. */
const LOOK_MS = 400;

/** The frames that were on screen last, so that a visit to the editor leads back to them. @type {number[]} */
let lastShown = [];

/** One person through a stretch of frames, then the next person, then the whole frames. */
export class Filmstrip {
  /** Null while whole frames are shown. @type {Filler | null} */
  filler = null;
  /** The first of the slots whose whole frames are shown. */
  page = 0;
  /** The cell under the pointer. @type {Cell | null} */
  active = null;
  /** The cell that is shown large while they play. @type {Cell | null} */
  playing = null;
  /** Where a correction would help most. @type {Cell | null} */
  offered = null;
  overlayHidden = false;
  isLoading = false;
  /** Grows whenever the screen shows somebody or something else. */
  scene = 0;
  /** @type {Change[][]} */
  past = [];
  /** @type {Change[][]} */
  future = [];
  #looked = false;
  #lookTimer = 0;
  #isOwnChange = false;
  #whenFramesChanged = whenChanged();

  /** @param {Editor} editor @param {Stretch} stretch */
  constructor(editor, stretch) {
    this.editor = editor;
    this.stretch = stretch;
    this.#enter(stretch);
  }

  /** Open it on the editor's frame and its selected person. @param {Editor} editor */
  static async open(editor) {
    const { current, selected } = editor;
    if (!current) return;
    const { id } = current.frame;
    const stretch = await Stretch.load(editor, lastShown.includes(id) ? lastShown[0] : id, screenSize());
    if (editor.current !== current || editor.filmstrip) return stretch.pictures.clear();
    editor.settle();
    editor.resetTools();
    const strip = (editor.filmstrip = new Filmstrip(editor, stretch));
    const cell = stretch.cells.find(({ local }) => local === current);
    if (cell && selected && cell.frame.people.includes(selected)) strip.follow(cell, selected);
    else strip.#showNext();
  }

  /** Back to the editor, at this frame or else at the first that has work left. @param {Cell} [cell] */
  async close(cell) {
    const { editor, stretch } = this;
    this.dismiss();
    const stays = stretch.cells.find(({ local, isDone }) => local === editor.current && !isDone);
    const target = cell ?? stays ?? stretch.cells.find(({ isDone }) => !isDone);
    if (target?.local !== editor.current) await (target ? editor.route.jump(target.frame.id) : editor.route.advance());
    if (target?.own && editor.people.includes(target.own)) editor.select(editor.people.indexOf(target.own));
    editor.update();
  }

  dismiss() {
    this.settle();
    this.filler?.cancel();
    this.stretch.pictures.clear();
    [this.editor.filmstrip, this.editor.route.feed.held] = [null, []];
    this.editor.resetTools();
  }

  /** The slots on screen. @returns {Slot[]} */
  get slots() {
    return this.filler ? this.stretch.slots : this.stretch.slots.slice(this.page, this.page + WHOLE_FRAMES);
  }

  get cells() {
    return this.slots.flatMap(({ cell }) => cell ?? []);
  }

  /** The cells that Enter would accept. */
  get pending() {
    return this.cells.filter((cell) => (this.filler ? cell.pose && !cell.isAccepted : cell.isReady));
  }

  get canAccept() {
    return this.#looked && !this.isLoading && !this.overlayHidden && !this.playing && !this.active?.gesture;
  }

  /** Show one person. Until the fill arrives, they are whoever has their track. @param {Cell} seed @param {Person} person */
  follow(seed, person) {
    this.#change(new Filler(this.editor, seed, (moved) => this.#filled(moved)));
    for (const cell of this.cells) {
      const own =
        cell === seed ? person : cell.frame.people.find(({ track }) => track === person.track && track !== NO_TRACK);
      cell.showOwn(own ?? null, own !== undefined && (!cell.awaits(own) || own.touched.length > 0));
    }
    this.refill();
  }

  /** @param {Role} role */
  followRole({ sightings }) {
    const { cell, person } = sightings.find(({ cell, person }) => cell.awaits(person)) ?? sightings[0];
    this.follow(cell, person);
  }

  /** Show whole frames, from the first screen of them that has work left. */
  showWhole(place = this.stretch.slots.findIndex(({ cell }) => cell && !cell.isDone)) {
    this.#change(null);
    this.page = Math.max(place - (place % WHOLE_FRAMES), 0);
  }

  /** To the screen before or after this one, accepting nothing. @param {1 | -1} direction */
  async turn(direction) {
    const page = this.page + direction * WHOLE_FRAMES;
    if (!this.filler && page >= 0 && page < this.stretch.slots.length) return this.showWhole(page);
    const first = direction > 0 ? this.stretch.later : this.stretch.earlier;
    if (first === null) return this.editor.say(`These are the recording's ${direction > 0 ? "last" : "first"} frames.`);
    await this.show(first, direction);
  }

  /** Show the same person, or whole frames, from this frame on. @param {number} first */
  async show(first, direction = 1) {
    const known = this.filler ? this.cells.flatMap(({ own }) => own ?? []).at(direction > 0 ? -1 : 0) : undefined;
    const wasWhole = !this.filler;
    if (!(await this.#load(first))) return;
    const role = this.stretch.cast.find(({ track }) => track === known?.track);
    if (role) this.followRole(role);
    else if (wasWhole) this.showWhole(direction > 0 ? 0 : this.stretch.slots.length - 1);
    else this.#showNext();
  }

  /** Make this frame the last on screen, so that work can stop there. @param {Cell} cell */
  endAt(cell) {
    this.stretch.endAt(cell);
    this.#change(this.filler);
    if (this.filler && !this.cells.some(({ own }) => own)) this.#showNext();
    else this.refill();
  }

  /** Accept what is on screen, as it was painted, and go on to what is left. */
  async accept() {
    const { editor, filler } = this;
    this.catchUp();
    if (!this.canAccept) return;
    if (filler) {
      const seen = this.pending.filter((cell) => cell.painted === cell.pose && !cell.isStale);
      this.change(seen.map((cell) => [cell, cell.pose && { ...cell.pose, accepted: true }]));
    } else {
      const seen = this.pending.filter((cell) => cell.paintedWhole === cell.frame.people);
      this.#shareTime(seen);
      for (const { local, frame } of seen) {
        local.save("accept");
        editor.route.timeline?.setState(frame.id, "done");
      }
      // Accepting a frame is final, here as in the editor.
      if (seen.length) [this.past, this.future] = [[], []];
    }
    if (this.#showWaiting()) return;
    const { later } = this.stretch;
    if (later === null) {
      await this.close();
      editor.say("The filmstrip has reached the end of the recording.");
    } else if (await this.#load(later)) this.#showNext();
  }

  /**
   * Save the person in some cells, or take them out, as one step that can be undone.
   * @param {[Cell, Person | null][]} changes
   */
  change(changes) {
    const step = changes
      .filter(([cell]) => !cell.isStale)
      .map(([cell, now]) => ({ cell, before: cell.frame.people, after: cell.peopleWith(now), was: cell.own, now }));
    if (!step.length) return;
    this.#apply(step);
    this.past.push(step);
    this.future = [];
  }

  /** Correct the person in one cell, which makes it a keyframe. @param {Cell} cell @param {Person} person */
  correct(cell, person) {
    this.catchUp();
    if (this.cells.includes(cell) && cell.pose && !samePeople([cell.pose], [person]))
      this.change([[cell, cell.corrected(person)]]);
  }

  /** @param {(cell: Cell, pose: Person) => Person | null} change */
  changeAll(change, cells = this.cells) {
    this.catchUp();
    this.overlayHidden = false;
    const shown = this.filler ? cells.filter((cell) => this.cells.includes(cell)) : [];
    this.change(shown.flatMap((cell) => (cell.pose ? [[cell, change(cell, cell.pose)]] : [])));
  }

  /** Take the person out of these cells. If that leaves them in none, go on. @param {Cell[]} cells */
  remove(cells) {
    this.changeAll(() => null, cells);
    if (this.filler && !this.cells.some(({ own }) => own)) this.#showNext();
  }

  /** End the drag in progress, and save it. */
  settle() {
    const cell = this.active;
    const dragged = cell?.draft?.[0];
    if (cell) [cell.gesture, cell.draft, cell.joint] = [null, null, null];
    if (cell && dragged) this.correct(cell, dragged);
    this.editor.update();
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  refill() {
    void this.filler?.fill(this.cells);
  }

  /** Ask the model for a person whom the frame lacks, and follow them. @param {Cell} cell @param {Point} place */
  async find(cell, place) {
    const { editor, scene } = this;
    const { project, annotator } = editor.link;
    const others = cell.frame.people.filter(({ crowd }) => !crowd);
    if (this.isLoading) return;
    this.isLoading = true;
    editor.say("Finding the person…");
    /** @type {Person | null} */
    const found = await post("person", { project, annotator, frame: cell.frame.id, place, others }).finally(() => {
      this.isLoading = false;
    });
    if (editor.filmstrip !== this || scene !== this.scene || !this.cells.includes(cell)) return;
    if (!found) return editor.say("The model sees nobody new there. E opens the frame, where N adds a person.");
    editor.say("");
    cell.showOwn(null);
    this.change([[cell, found]]);
    if (cell.own) this.follow(cell, cell.own);
  }

  /** Catch up with what has happened to the frames elsewhere: new proposals, other people's saves and leases. */
  catchUp() {
    const { link, route } = this.editor;
    this.stretch.withhold(link.annotator, route.feed.taken);
    route.feed.held = this.stretch.cells.map(({ frame }) => frame.id);
    if (this.active && !this.cells.includes(this.active)) this.active = null;
    this.#whenFramesChanged(this.#versions(), () => {
      for (const cell of this.cells) cell.findAgain();
      this.filler?.cancel();
      this.#isOwnChange = false;
      if (!this.filler) this.#lookAgain();
      this.refill();
    });
  }

  #versions() {
    return this.cells.map(({ frame }) => frame.people);
  }

  #showNext() {
    if (!this.#showWaiting()) this.showWhole();
  }

  /** The next person who waits, else the next whole frames that do. Returns whether there were any. */
  #showWaiting() {
    const [role] = this.stretch.cast.filter(({ waiting }) => waiting).sort((a, b) => b.waiting - a.waiting);
    const place = this.stretch.slots.findIndex(({ cell }) => cell?.isReady);
    if (role) this.followRole(role);
    else if (place >= 0) this.showWhole(place);
    return role !== undefined || place >= 0;
  }

  /** @param {number} first */
  async #load(first) {
    if (this.isLoading) return false;
    this.isLoading = true;
    const stretch = await Stretch.load(this.editor, first, screenSize()).finally(() => {
      this.isLoading = false;
    });
    if (this.editor.filmstrip !== this) stretch.pictures.clear();
    else this.#enter(stretch);
    return this.editor.filmstrip === this;
  }

  /** @param {Stretch} stretch */
  #enter(stretch) {
    this.settle();
    if (stretch !== this.stretch) this.stretch.pictures.clear();
    [this.stretch, this.past, this.future] = [stretch, [], []];
    lastShown = stretch.slots.map(({ id }) => id);
  }

  /** @param {Filler | null} filler */
  #change(filler) {
    this.settle();
    this.filler?.cancel();
    Object.assign(this, { filler, active: null, offered: null, playing: null, overlayHidden: false });
    for (const cell of this.stretch.cells) [cell.painted, cell.paintedWhole] = [null, null];
    this.scene++;
    this.#isOwnChange = false;
    this.#whenFramesChanged(this.#versions(), () => {});
    this.#lookAgain();
  }

  /** @param {boolean} moved */
  #filled(moved) {
    if (moved && !this.#isOwnChange && !this.active?.gesture) this.#lookAgain();
    if (this.active?.gesture) return;
    const [best] = this.cells.toSorted((a, b) => b.benefit - a.benefit);
    this.offered = best?.benefit > 0 ? best : null;
  }

  #lookAgain() {
    this.#looked = false;
    clearTimeout(this.#lookTimer);
    this.#lookTimer = setTimeout(() => {
      this.#looked = true;
      this.editor.update();
    }, LOOK_MS);
  }

  /** @param {Change[]} step */
  #apply(step) {
    this.#shareTime(step.map(({ cell }) => cell));
    for (const change of step) {
      const { cell, before, after, now } = change;
      if (!samePeople(before, after)) cell.local.edit(after);
      else if (after.some((person, row) => person !== before[row])) cell.local.save("edit", after);
      // Saving may have mended the person.
      [change.after, change.now] = [cell.frame.people, now && cell.frame.people[after.indexOf(now)]];
      cell.showOwn(change.now, now !== null);
      this.editor.route.timeline?.setState(cell.frame.id, cell.frame.state);
      if (this.filler && now) this.filler.seed = cell;
      if (now) this.filler?.absent.delete(cell.frame.id);
      else this.filler?.absent.add(cell.frame.id);
    }
    this.#isOwnChange = true;
    this.#whenFramesChanged(this.#versions(), () => {});
    this.filler?.cancel();
    this.refill();
  }

  /** Take back the last step of `from`, in the frames that nobody has changed since. @param {Change[][]} from @param {Change[][]} to */
  #travel(from, to) {
    const step = from.pop() ?? [];
    const back = step
      .filter(({ cell, after }) => this.stretch.cells.includes(cell) && isAsSaved(cell.frame.people, after))
      .map(({ cell, before, after, was, now }) => ({ cell, before: after, after: before, was: now, now: was }));
    const isShown = this.filler && back.every(({ cell, was }) => cell.own === was);
    this.#apply(back);
    if (back.length) to.push(back);
    for (const { cell } of back) this.filler?.absent.delete(cell.frame.id);
    const seed = back.find(({ now }) => now);
    if (!isShown && seed?.now) this.follow(seed.cell, seed.now);
    else if (!isShown) this.#showNext();
    else this.refill();
    if (back.length < step.length)
      this.editor.say(`${count(step.length - back.length, "frame")} changed since, and stayed as it is.`);
  }

  /** The time that the editor has counted goes to the frames that it was spent on. @param {Cell[]} cells */
  #shareTime(cells) {
    const { current } = this.editor;
    if (!current || !cells.length) return;
    const share = current.seconds / cells.length;
    current.seconds = 0;
    for (const { local } of cells) local.seconds += share;
  }
}

/** Whether people are as they were saved, but for the tracks that the server gave out. @param {Person[]} now @param {Person[]} saved */
function isAsSaved(now, saved) {
  return samePeople(
    now.map((person, row) => (saved[row]?.track === NO_TRACK ? { ...person, track: NO_TRACK } : person)),
    saved,
  );
}
