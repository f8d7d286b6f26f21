// Asking the model for a person whom the proposal lacks.

/** @import {Box, Person, Point} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
import { newPerson } from "../pose/person.js";
import { post } from "../sync/api.js";
import { reason } from "../words.js";

/**
 * Add the person in a box, or at a point. A box in which the model sees nobody stays, without joints.
 * @param {Editor} editor @param {Box | Point} place
 */
export async function findPerson(editor, place) {
  const { current } = editor;
  if (!current || current.isFinding) return;
  const { project, annotator } = editor.link;
  const others = current.people.filter(({ crowd }) => !crowd);
  const box = place.length === 4 ? place : null;
  /** @type {Person | null} */
  let found = null;
  let failure = `The model sees nobody ${others.length ? "else " : ""}there.`;
  current.isFinding = true;
  try {
    found = await post("person", {
      project,
      annotator,
      frame: current.frame.id,
      blind: current.frame.blind,
      place,
      others,
    });
  } catch (error) {
    failure = reason(error);
  }
  current.isFinding = false;
  editor.update();
  // Nobody has seen this person on a frame that was left meanwhile.
  if (editor.current !== current) return;
  editor.settle();
  const person = found ? { ...found, box: box ?? found.box } : box && newPerson(box);
  if (person) {
    current.edit([...current.people, person]);
    editor.resetTools();
    editor.select(current.people.length - 1);
  }
  editor.say(found ? "" : `${failure} Press ${box ? "J" : "N"} to place the joints yourself.`);
}
