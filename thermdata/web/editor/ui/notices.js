// What the editor has to say about the open frame and about saves.

/** @import {Returned} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Heartbeat} from "../state/heartbeat.js" */
/** @import {Entry} from "../sync/outbox.js" */
/** @import {Controls} from "./controls.js" */
/** @import {Child} from "./dom.js" */
import { openFindings, place } from "../pose/findings.js";
import { describeChanges } from "../pose/proposal.js";
import { jointName } from "../pose/skeleton.js";
import { OTHER_PROJECT, UNREACHABLE, statusOf } from "../sync/api.js";
import { dismissedOn } from "../sync/dismissals.js";
import { messageOf } from "../sync/outbox.js";
import { nameOf } from "../tracks/identity.js";
import { REPEAT_NAMES, count, frameName, reason } from "../words.js";
import { h } from "./dom.js";
import { showConflict } from "./versions.js";

const WHY_BLIND = "Labels that begin from a model flatter it. These begin from nothing, so they score it fairly.";
const WHY_CALIBRATE = "Everyone labels these frames unaided. How well you agree is the ceiling for any model.";
const WHY_LOCKED = "This queue doesn't ask for the frame, and keeps its label out of sight.";
const NO_COLOUR = "The colour video has no picture of this moment.";
const MOST_ALERTS = 3;
const LONGEST_NOTE = 120;
const HINT_ROOM = 90;

/**
 * A line above the stage. It waits while joints are dragged or placed, so the picture never shifts under the pointer.
 * @param {Controls} ui
 */
export function briefing(ui) {
  const { editor } = ui;
  /** @type {{author: string, note: string} | null | undefined} */
  let returned;
  // The note comes as soon as it is known, and stays until the frame is left.
  /** @type {Editor["current"]} */
  let shown = null;
  ui.watch(
    () => [editor.current, isBusy(editor) ? returned : editor.current?.frame.sent_back],
    (current, note) => {
      returned = note ?? (current === shown ? returned : null);
      shown = current;
    },
  );
  return ui.children(
    h("div", "briefing"),
    () => [
      editor.current?.frame.blind,
      editor.route.feed.queue.purpose === "calibrate",
      editor.current?.frame.repeat,
      editor.current?.frame.locked,
      returned,
      editor.current?.isFinished,
      editor.current?.frame.doubt,
    ],
    (blind, calibrating, repeat, locked, _, isFixed, doubt) => {
      if (locked) {
        const open = button("Open it with its label", () => editor.route.enter("all", editor.current?.frame.id));
        return [h("p", "suspicion blind", h("span", {}, h("strong", {}, "Labelled already"), " ", WHY_LOCKED), open)];
      }
      if (blind) return [line("blind", calibrating ? "Calibration" : "Blind", calibrating ? WHY_CALIBRATE : WHY_BLIND)];
      if (doubt && !isFixed && !returned) return [line("sent_back", "Check this import", doubt)];
      if (repeat && !returned)
        return [line("repeat", REPEAT_NAMES[repeat], "It shows nothing new, so queues leave it out.")];
      if (returned && isFixed) return [line("repeat", `Sent back earlier by ${returned.author}`, returned.note)];
      return [returned && line("sent_back", `Sent back by ${returned.author}`, returned.note)];
    },
  );
}

/**
 * Trouble that needs the annotator's eye, over the top of the stage.
 * @param {Controls} ui @param {Heartbeat} heartbeat
 */
export function alerts(ui, heartbeat) {
  const { editor } = ui;
  const { outbox } = editor.link;
  /** @type {Returned | null} */
  let returned = null;
  let putOff = 0;
  const later = () => {
    putOff = returned?.revision ?? 0;
    editor.update();
  };
  return ui.children(
    h("div", { className: "alerts", role: "alert" }),
    () => {
      const failure = outbox.failure ?? heartbeat.failure;
      const status = statusOf(failure);
      const holder = editor.current && editor.route.feed.taken[editor.current.frame.id];
      const authors = outbox.awaited;
      const awaited = authors.length ? `${count(authors.length, "change")} by ${[...new Set(authors)].join(", ")}` : "";
      const troubled = outbox.entries.filter(({ rival, refusal }) => (rival ?? refusal) !== undefined);
      returned = editor.route.feed.returned;
      const sentBack = returned && returned.revision > putOff ? sentBackText(editor, returned) : "";
      return [
        status,
        status === UNREACHABLE || !failure ? "" : reason(failure),
        holder,
        awaited,
        sentBack,
        ...troubled,
      ];
    },
    (status, failure, holder, awaited, sentBack, ...troubled) => [
      status === OTHER_PROJECT
        ? alert(`${failure} Unsaved changes wait in this browser until this one is back.`, button("Open it", reopen))
        : failure && alert(`The server says: ${failure}`),
      holder && alert(`${holder} has this frame open too. If you both change it, both versions are kept.`),
      awaited && alert(`This browser keeps ${awaited}, to be saved when they sign in here again.`),
      sentBack &&
        alert(
          sentBack,
          button("Open", () => editor.route.enter("sent-back")),
          button("Later", later),
        ),
      ...troubled.slice(0, MOST_ALERTS).map((entry) => (entry.rival ? conflict : refusal)(editor, entry)),
      troubled.length > MOST_ALERTS && alert(`And ${count(troubled.length - MOST_ALERTS, "more change")} to look at.`),
    ],
  );
}

/**
 * Of the annotator's sent-back frames, apart from those that they are fixing now or have just fixed.
 * @param {Editor} editor @param {Returned} returned
 */
function sentBackText({ route, current }, { author, note, frame, frames }) {
  if (route.feed.queue.id === "sent-back") return "";
  const isSeenTo = (/** @type {number} */ id) => {
    const known = route.feed.frames.ready(id);
    return known?.frame.sent_back && (known === current || (known.savedAt > 0 && known.frame.state !== "sent_back"));
  };
  const left = frames.filter((id) => !isSeenTo(id));
  if (!left.length) return "";
  if (!left.includes(frame.id)) return `Sent back to you: ${count(left.length, "frame")}.`;
  const words = note.length > LONGEST_NOTE ? `${note.slice(0, LONGEST_NOTE)}…` : note;
  const more = left.length > 1 ? ` (and ${count(left.length - 1, "more frame")})` : "";
  return `${author} sent back your ${frameName(frame)}${more}${words ? `: ${words}` : "."}`;
}

/** @param {Editor} editor */
function isBusy({ gesture, guide }) {
  return gesture !== null || guide !== null;
}

/** What to do next, over the bottom of the stage unless the pointer is there. @param {Controls} ui */
export function hint(ui) {
  const { editor } = ui;
  const element = h("div", { className: "hint", role: "status" });
  ui.watch(
    () => [editor.pointer !== null && editor.pointer[1] > editor.view.stage.height - HINT_ROOM],
    (inTheWay) => element.classList.toggle("aside", inTheWay),
  );
  return ui.text(element, () => editor.message || (editor.colour === "none" ? NO_COLOUR : standingHint(editor)));
}

/** @param {Editor} editor */
function standingHint({ route, current, guide, tool, playing, overlayHidden, preview, showsChanges, anchor, gesture }) {
  if (!current || preview || gesture?.hasMoved) return "";
  const { people, proposal, blind, locked, base, state } = current.frame;
  if (current.isFinding) return "Finding the person…";
  if (playing) return playing.offset ? `${playing.offset > 0 ? "+" : "−"}${Math.abs(playing.offset)}` : "This frame";
  if (overlayHidden) return "The overlay is hidden. H shows it.";
  if (guide) {
    const step = `Click the ${jointName(guide.joint)} (${guide.done + 1} of ${guide.joints.length})`;
    return `${step} · right-click if occluded · O skips · Backspace goes back`;
  }
  if (tool === "move") return "Drag the box to move the person, an edge to scale, the handle to rotate · M when done";
  if (tool === "find") return "Click the person, or drag a box round them · Esc cancels";
  if (tool !== "edit") return `Drag a box round the ${tool === "box" ? "person" : "crowd"} · Esc cancels`;
  if (anchor !== null)
    return "Go to the range's other end, then choose an activity, or press Shift+T to change the person.";
  if (state === "excluded") return "This frame is left out of the data set. K includes it again.";
  if (showsChanges && proposal) return `From the proposal: ${describeChanges(proposal.people, people)}`;
  if (people.length || base !== null || locked) return "";
  const { proposing } = route.feed;
  const awaited = proposing ? `Proposals are on their way: ${proposing}.` : "No proposal for this frame yet.";
  const lack = blind ? "" : proposal ? "The model found nobody. " : `${awaited} `;
  return `${lack}N adds a person · 0 if nobody is here`;
}

/** @param {Editor} editor @param {Entry} entry */
function conflict(editor, entry) {
  const compare = () => showConflict(editor, entry).catch((error) => editor.say(reason(error)));
  const who = entry.rival === editor.link.annotator ? "Another tab of yours" : entry.rival;
  return alert(`${who} saved ${entry.about} before you. Both versions are kept.`, button("Compare", compare));
}

/** @param {Editor} editor @param {Entry} entry */
function refusal({ link: { outbox } }, entry) {
  const file = `data:application/json,${encodeURIComponent(JSON.stringify(messageOf(entry)))}`;
  return alert(
    `A change to ${entry.about} wasn't saved. ${entry.refusal}`,
    button("Try again", () => outbox.retry(entry)),
    h("a", { className: "button", href: file, download: "unsaved-change.json" }, "Download"),
    button("Discard", () => outbox.remove(entry)),
  );
}

/** The audit's worst finding on the open frame. It keeps its line once all are dealt with. @param {Controls} ui */
export function suspicion(ui) {
  const { editor } = ui;
  const open = () => (editor.current ? openFindings(editor.current.frame) : []);
  const title = () =>
    open().length > 1 ? `${open().length} suspected errors` : open().length ? "Suspected error" : "";
  const isDismissed = () => !open().length && dismissedOn(editor.current).length > 0;
  const worst = () => {
    const [finding, { current }] = [open().at(0), editor];
    if (!finding?.before || !current || current.frame.people.length < 2) return finding?.reason;
    const { frame } = current;
    return `Person ${nameOf(frame, frame.people, place(frame.people, finding.before))}: ${finding.reason}`;
  };
  const why = () =>
    worst() ??
    (isDismissed()
      ? "Dismissed for everybody, until the label changes. Enter goes on."
      : "Dealt with. Enter accepts the frame as it is now.");
  const toggle = ui.text(h("span", "label"), () => (isDismissed() ? "Restore" : "Dismiss"));
  const words = h("span", {}, ui.text(h("strong"), title), " ", ui.text(h("span"), why));
  const element = h(
    "div",
    "briefing",
    h("p", "suspicion", words, ui.button("dismiss", "key", toggle), ui.button("fix")),
  );
  ui.watch(
    () => {
      const { current } = editor;
      return [current?.isFinished && current.frame.findings.length + dismissedOn(current).length > 0, isBusy(editor)];
    },
    (any, busy) => busy || (element.hidden = !any),
  );
  return element;
}

function reopen() {
  location.assign(location.pathname);
}

/** @param {string} look @param {string} title @param {string} text */
function line(look, title, text) {
  return h("p", look, h("strong", {}, title), " ", text);
}

/** @param {string} text @param {...Child} actions */
function alert(text, ...actions) {
  return h("div", "alert", h("span", {}, text), ...actions);
}

/** @param {string} label @param {() => unknown} onclick */
function button(label, onclick) {
  return h("button", { onclick }, label);
}
