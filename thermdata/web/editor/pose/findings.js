// The audit's findings on an accepted label, as they apply to the people who are in the editor now.

/** @import {Finding, Frame, Joint, Person} from "../types.js" */
import { contains } from "./geometry.js";
import { samePeople } from "./person.js";

/** Those that no edit has overtaken, the most suspect first. @param {Frame} frame */
export function openFindings({ findings, people, accepted }) {
  const added = people.filter((person) => place(accepted ?? [], person) < 0);
  return findings.filter(({ before, after }) => {
    if (before) return place(people, before) >= 0;
    const [left, top, right, bottom] = after?.box ?? [0, 0, 0, 0];
    return !added.some(({ box }) => contains(box, [(left + right) / 2, (top + bottom) / 2]));
  });
}

/** @param {Frame} frame @param {Joint} joint */
export function isSuspect(frame, [x, y]) {
  return (
    frame.findings.length > 0 &&
    openFindings(frame).some(({ before, joints }) =>
      joints.some((joint) => before?.joints[joint][0] === x && before.joints[joint][1] === y),
    )
  );
}

/** The people with a finding's fix made, and the place of the person concerned. @param {Person[]} people @param {Finding} finding */
export function fixed(people, { before, after }) {
  const person = before ? place(people, before) : people.length;
  const replacement = after ? [{ ...after, touched: people.at(person)?.touched ?? [] }] : [];
  return { people: people.toSpliced(person, 1, ...replacement), person: after ? person : 0 };
}

/** @param {Person[]} people @param {Person} person */
export function place(people, person) {
  return people.findLastIndex((other) => samePeople([other], [person]));
}
