/** @import {Frame, Person} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
import { get } from "../sync/api.js";
import { Pictures } from "../sync/pictures.js";
import { Cell } from "./cell.js";

/** @typedef {{id: number, number: number, frame: Frame | null, withheld: string}} Listed */
/** A place on the screen. Without a cell, it only says why. @typedef {{id: number, number: number, cell: Cell | null, withheld: string}} Slot */
/** The people of one track. @typedef {{track: number, sightings: {cell: Cell, person: Person}[], waiting: number}} Role */

/** The frames of one screen of the filmstrip, with their images. */
export class Stretch {
  pictures = new Pictures();

  /** @param {Slot[]} slots @param {number | null} earlier @param {number | null} later Where the next screens begin. */
  constructor(slots, earlier, later) {
    this.slots = slots;
    this.earlier = earlier;
    this.later = later;
  }

  /** @param {Editor} editor @param {number} first @param {number} count */
  static async load({ link, route }, first, count) {
    const receive = route.feed.frames.receiver();
    /** @type {{cells: Listed[], earlier: number | null, later: number | null}} */
    const answer = await get(`frames/${first}/stretch`, { project: link.project, annotator: link.annotator, count });
    const slots = answer.cells.map(({ frame, ...slot }) => ({ ...slot, cell: frame && new Cell(receive(frame)) }));
    const stretch = new Stretch(slots, answer.earlier, answer.later);
    await Promise.all(
      slots.map(async (slot) => {
        if (slot.cell && !(await stretch.pictures.load(slot.cell.frame.image)))
          Object.assign(slot, { cell: null, withheld: "Its image is missing" });
      }),
    );
    return stretch;
  }

  /** Leave the frames after this one to the next screen. @param {Cell} last */
  endAt(last) {
    const [next] = this.slots.splice(this.slots.findIndex(({ cell }) => cell === last) + 1);
    this.later = next?.id ?? this.later;
  }

  get cells() {
    return this.slots.flatMap(({ cell }) => cell ?? []);
  }

  /** Everybody in these frames, in the order of their tracks. @returns {Role[]} */
  get cast() {
    /** @type {Map<number, Role>} */
    const roles = new Map();
    for (const cell of this.cells) {
      for (const person of cell.frame.people) {
        const role = roles.get(person.track) ?? { track: person.track, sightings: [], waiting: 0 };
        role.sightings.push({ cell, person });
        role.waiting += Number(cell.awaits(person));
        roles.set(person.track, role);
      }
    }
    return [...roles.values()].sort((a, b) => a.track - b.track);
  }

  /**
   * Give up the frames that have since become blind, or somebody else's.
   * @param {string} annotator @param {Record<number, string>} taken
   */
  withhold(annotator, taken) {
    for (const slot of this.slots) {
      if (!slot.cell) continue;
      const { id, blind, accepted_by: acceptor, state } = slot.cell.frame;
      if (blind) slot.withheld = "To be labelled blind";
      else if ((taken[id] ?? annotator) !== annotator) slot.withheld = `${taken[id]} has it open`;
      else if (state === "sent_back") slot.withheld = "Sent back, with a note";
      else if ((acceptor ?? annotator) !== annotator) slot.withheld = `Accepted by ${acceptor}`;
      else if (state === "excluded") slot.withheld = "Excluded";
      if (slot.withheld) slot.cell = null;
    }
  }
}
