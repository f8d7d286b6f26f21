// Commands on the frame as a whole, and getting from one frame to another.

/** @import {Action} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Commands} from "./index.js" */
import { fixed, openFindings } from "../pose/findings.js";
import { dismiss, dismissedOn, keepDismissed, restore } from "../sync/dismissals.js";
import { askForActivity, askForNote } from "../ui/questions.js";
import { showHistory } from "../ui/versions.js";
import { count, frameName } from "../words.js";

/** @type {Commands} */
export const FRAME = {
  accept: { label: "Accept", hint: "Accept and go on", keys: ["Enter"], advances: true, run: accept },
  back: {
    label: "Previous frame",
    keys: ["ArrowLeft"],
    needs: "nothing",
    repeats: true,
    enabled: ({ route }) => route.canGoBack && !route.isMoving,
    run: ({ route }) => route.back(),
  },
  forward: {
    label: "Next frame, without accepting",
    keys: ["ArrowRight"],
    needs: "frame",
    repeats: true,
    run: ({ route }) => route.forward(),
  },
  earlier: { label: "Step back in time", keys: [","], needs: "frame", repeats: true, run: (e) => e.route.step(-1) },
  later: { label: "Step on in time", keys: ["."], needs: "frame", repeats: true, run: (e) => e.route.step(1) },
  nobody: {
    label: "Nobody here",
    hint: "Nobody here: accept with no people",
    keys: ["0"],
    advances: true,
    enabled: ({ current }) => !current?.isFinding,
    run(editor) {
      editor.resetTools();
      editor.current?.edit([]);
      return finish(editor, verdict(editor));
    },
  },
  exclude: {
    label: "Exclude",
    hint: "Exclude the frame, or include it again",
    keys: ["K"],
    advances: true,
    needs: "frame",
    active: isExcluded,
    run: (editor) => (isExcluded(editor) ? editor.current?.save("include") : finish(editor, "exclude")),
  },
  sendBack: {
    label: "Send back",
    hint: "Send back with a note",
    keys: ["Shift+Enter"],
    enabled: ({ current }) => current !== null && current.isFinished && !current.frame.blind,
    run: (editor) => askForNote(editor, (note) => finish(editor, "send_back", note)),
  },
  fix: {
    label: "Fix it",
    hint: "Fix the suspected label error",
    keys: ["L"],
    enabled: ({ current }) => Boolean(current && openFindings(current.frame).at(0)?.fixable),
    run(editor) {
      if (!editor.current) return;
      const { people, person } = fixed(editor.current.people, openFindings(editor.current.frame)[0]);
      editor.current.edit(people);
      editor.select(person);
      editor.resetTools();
    },
  },
  dismiss: {
    label: "Dismiss",
    hint: "Dismiss the suspected error, or restore it",
    keys: ["Shift+L"],
    enabled: ({ current }) => Boolean(current && openFindings(current.frame).length + dismissedOn(current).length),
    run: ({ link, current }) => current && (openFindings(current.frame).length ? dismiss : restore)(link, current),
  },
  undo: {
    label: "Undo",
    keys: ["Ctrl+Z"],
    repeats: true,
    enabled: ({ current, guide, trackChanges }) => Boolean(current?.past.length || guide) || trackChanges.canUndo,
    run(editor) {
      if (editor.guide) return editor.guide.back();
      if (editor.trackChanges.canUndo) return editor.trackChanges.undo();
      editor.current?.undo();
      editor.resetTools();
    },
  },
  redo: {
    label: "Redo",
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    repeats: true,
    enabled: ({ current, trackChanges }) => Boolean(current?.future.length) || trackChanges.canRedo,
    run(editor) {
      if (!editor.current?.future.length) return editor.trackChanges.redo();
      editor.current.redo();
      editor.resetTools();
    },
  },
  history: { label: "History", hint: "The frame's history", keys: ["Y"], run: showHistory },
  range: {
    label: "Range",
    hint: "Start a range of frames, to tag it or to change a person in it",
    keys: ["R"],
    needs: "frame",
    active: (editor) => editor.anchor !== null,
    run(editor) {
      editor.anchor = editor.anchor === null ? (editor.current?.frame.id ?? null) : null;
    },
  },
  newActivity: {
    label: "Other…",
    hint: "Tag with an activity of your own",
    keys: ["T"],
    needs: "frame",
    run: (editor) => askForActivity(editor, (activity) => tag(editor, activity)),
  },
  ...Object.fromEntries(Array.from({ length: 9 }, (_, place) => [`activity${place}`, tagging(place)])),
};

/**
 * What accepting the open frame amounts to.
 * @param {Editor} editor @returns {Action}
 */
export function verdict({ route, current }) {
  return route.feed.queue.purpose === "review" && current?.isFinished ? "approve" : "accept";
}

/** @param {Editor} editor */
export function activityOf({ route, current }) {
  return (current && route.timeline?.row(current.frame.id)?.[3]) ?? null;
}

/**
 * Tag the range or the frame; a frame that has this activity already loses it.
 * @param {Editor} editor @param {string} activity
 */
export function toggleActivity(editor, activity) {
  tag(editor, editor.anchor === null && activityOf(editor) === activity ? null : activity);
}

/** @param {Editor} editor @param {string | null} activity */
export function tag(editor, activity) {
  const { current, link, session, anchor } = editor;
  const { timeline } = editor.route;
  if (!current || !timeline) return;
  const [first, last] = [current.frame.id, anchor ?? current.frame.id].sort(
    (a, b) => timeline.place(a) - timeline.place(b),
  );
  timeline.tag({ first, last, activity });
  link.outbox.add({ about: frameName(current.frame), tagging: { annotator: link.annotator, first, last, activity } });
  if (activity && !session.activities.includes(activity)) session.activities = [...session.activities, activity];
  editor.anchor = null;
  const frames = count(timeline.place(last) - timeline.place(first) + 1, "frame");
  editor.say(activity ? `Tagged ${frames}: ${activity}.` : `Cleared the activity of ${frames}.`);
}

/** @param {number} place @returns {Commands[string]} */
function tagging(place) {
  return {
    label: `Activity ${place + 1}`,
    keys: [`${place + 1}`],
    needs: "frame",
    enabled: ({ session }) => place < session.activities.length,
    run: (editor) => toggleActivity(editor, editor.session.activities[place]),
  };
}

/** @param {Editor} editor */
function isExcluded({ current }) {
  return current?.frame.state === "excluded";
}

/** @param {Editor} editor */
function accept(editor) {
  const { current, route } = editor;
  if (!current) return;
  if (editor.guide) return editor.resetTools();
  if (current.isFinding) return;
  const action = verdict(editor);
  // Accepting again would turn an approved frame back into a done one. A list of frames asks for just that.
  const standing = current.isFinished && !current.isAmended && action === "accept" && !route.feed.queue.chosen;
  if (standing || isExcluded(editor)) return route.advance();
  const { people, proposal, base } = current.frame;
  if (!people.length && !proposal && base === null) {
    return editor.say("Nobody is labelled yet. Press N to add a person, or 0 if nobody is here.");
  }
  return finish(editor, action);
}

/** @param {Editor} editor @param {Action} action */
function finish({ current, route, link }, action, note = "") {
  if (!current) return;
  keepDismissed(link, current);
  current.save(action, current.people, note);
  route.timeline?.setState(current.frame.id, current.frame.state);
  return route.advance();
}
