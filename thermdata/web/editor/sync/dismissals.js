// Telling the project that one of the audit's findings is no error.

/** @import {Finding, Person} from "../types.js" */
/** @import {Link} from "./frame-cache.js" */
/** @import {LocalFrame} from "./local-frame.js" */
import { openFindings } from "../pose/findings.js";
import { frameName } from "../words.js";

/** @type {WeakMap<LocalFrame, Finding[]>} */
const dismissed = new WeakMap();

/** The findings that this tab has dismissed on a frame, in that order. @param {LocalFrame | null} current */
export function dismissedOn(current) {
  return (current && dismissed.get(current)) ?? [];
}

/** Dismiss the most suspect open finding. @param {Link} link @param {LocalFrame} current */
export function dismiss(link, current) {
  const [finding] = openFindings(current.frame);
  dismissed.set(current, [...dismissedOn(current), finding]);
  setFindings(
    current,
    current.frame.findings.filter((other) => other !== finding),
  );
  send(link, current, finding, current.frame.accepted, true);
}

/** Restore the one that was dismissed last. @param {Link} link @param {LocalFrame} current */
export function restore(link, current) {
  const finding = dismissedOn(current).pop();
  if (!finding) return;
  setFindings(current, [finding, ...current.frame.findings]);
  send(link, current, finding, current.frame.accepted, false);
}

/**
 * Call before accepting. Somebody who dismisses one finding and fixes another has judged the fixed label too.
 * @param {Link} link @param {LocalFrame} current
 */
export function keepDismissed(link, current) {
  const findings = current.isAmended ? openFindings({ ...current.frame, findings: dismissedOn(current) }) : [];
  for (const finding of findings) send(link, current, finding, current.people, true);
  dismissed.delete(current);
}

/** @param {LocalFrame} current @param {Finding[]} findings */
function setFindings(current, findings) {
  current.frame = { ...current.frame, findings };
  current.savedAt = performance.now();
}

/**
 * @param {Link} link @param {LocalFrame} current @param {Finding} finding @param {Person[] | null} people
 * @param {boolean} dismissed
 */
function send({ annotator, outbox }, { frame }, { kind, joints, box }, people, dismissed) {
  const message = { annotator, frame: frame.id, people, kind, joints, box, dismissed };
  outbox.add({ about: frameName(frame), route: "dismiss", message });
}
