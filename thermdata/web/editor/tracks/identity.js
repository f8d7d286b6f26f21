// The colour and the name that a person keeps through a recording.

/** @import {Frame, Person} from "../types.js" */
import { NO_TRACK } from "../pose/person.js";

/** Pale, to stand apart from the colours of left, right and doubt. */
const COLOURS = ["#ffb27a", "#b9a4ff", "#7fe0c3", "#f2e394", "#9cc3ff", "#f5a3d7", "#c4e58a", "#ff9c94"];

/** @param {number} track */
export function colourOf(track) {
  return track === NO_TRACK ? "#ffffff" : COLOURS[track % COLOURS.length];
}

/**
 * Where nobody has a track, people go by their place in the frame.
 * @param {Frame | undefined} frame @param {Person[]} people @param {number} place
 */
export function nameOf(frame, people, place) {
  const { track } = people[place];
  if (track !== NO_TRACK) return frame?.names[track] ?? `${track + 1}`;
  return people.some((other) => other.track !== NO_TRACK) ? "–" : `${place + 1}`;
}
