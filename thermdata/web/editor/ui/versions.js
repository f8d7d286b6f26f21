// Other versions of the open frame: its history, and the two sides of a conflict.

/** @import {Action, MadeChange, Person, Revision} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Entry} from "../sync/outbox.js" */
import { describeChanges } from "../pose/proposal.js";
import { capital, count } from "../words.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

/**
 * @typedef {{title: string, detail: string, note?: string, people: Person[], verb: string, choose: () => void}} Version
 */

/** @type {Record<Action, string>} */
const DEEDS = {
  edit: "Edited",
  accept: "Accepted",
  approve: "Approved",
  send_back: "Sent back",
  exclude: "Excluded",
  include: "Included",
  amend: "Changed",
};
const OUTCOMES = { applied: "", conflict: " · kept from a conflict", second_opinion: " · second opinion" };
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Editor} editor */
export async function showHistory(editor) {
  const { current, route, link } = editor;
  if (!current) return;
  const { id, proposal, blind } = current.frame;
  const unsent = link.outbox.unsent.flatMap(({ save }) => (save?.frame === id && save.blind === blind ? [save] : []));
  const stored = await route.feed.frames.history(id);
  if (editor.current !== current) return;
  /** @type {Revision[]} */
  const coming = unsent
    .filter((save) => save.annotator === link.annotator && !stored.some(({ key }) => key === save.key))
    .map((save) => ({
      ...save,
      author: save.annotator,
      mode: "editor",
      outcome: "applied",
      created: Date.now() / 1000,
    }));
  const restoring = (/** @type {Person[]} */ people) => ({
    people,
    verb: "Restore",
    choose: () => current.edit(people),
  });
  /** @type {Version[]} */
  const versions = [...stored, ...coming].map((entry, place, all) => {
    if ("description" in entry) return changeEntry(editor, entry, current.people);
    const { action, mode, author, created, outcome, note, people } = entry;
    const earlier = all.slice(0, place).findLast((other) => "people" in other);
    const changes = describeChanges(earlier?.people ?? proposal?.people ?? [], people);
    return {
      title: `${mode === "import" ? "Imported" : DEEDS[action]} by ${author}`,
      detail: `${WHEN.format(created * 1000)} · ${changes}${OUTCOMES[outcome]}`,
      note,
      ...restoring(people),
    };
  });
  if (proposal) {
    const detail = count(proposal.people.length, "person", "people");
    versions.unshift({ title: "Proposed by the model", detail, ...restoring(proposal.people) });
  }
  const lead = versions.length ? "Point at a version to see it. Restoring one loses nothing." : "Nothing is saved yet.";
  offer(editor, "History", lead, versions.reverse());
}

/** @param {Editor} editor @param {MadeChange} made @param {Person[]} people @returns {Version} */
function changeEntry(editor, { key, author, created, description, frames, undone }, people) {
  const facts = [WHEN.format(created * 1000), `by ${author}`, count(frames, "frame"), ...(undone ? ["undone"] : [])];
  const verb = undone || author !== editor.link.annotator ? "" : "Undo";
  return { title: description, detail: facts.join(" · "), people, verb, choose: () => editor.trackChanges.undo(key) };
}

/**
 * Open the frame of a save that came second, and let the annotator choose.
 * @param {Editor} editor @param {Entry} entry
 */
export async function showConflict(editor, entry) {
  const { route, link } = editor;
  const mine = entry.save;
  if (!mine) return;
  // A blind label is never shown beside the frame's other labels, nor the other way round.
  if (mine.blind !== route.feed.queue.blind) await route.enter(mine.blind ? "blind" : "all", mine.frame);
  else if (editor.current?.frame.id !== mine.frame) await route.jump(mine.frame);
  const { current } = editor;
  if (current?.frame.id !== mine.frame) return;
  const theirs = await route.feed.frames.stored(mine.frame);
  if (editor.current !== current) return;
  /** @type {(people: Person[], action: Action, note?: string) => Pick<Version, "people" | "choose">} */
  const keeping = (people, action, note) => ({
    people,
    choose() {
      link.outbox.remove(entry);
      current.adopt(theirs);
      current.save(action, people, note);
    },
  });
  offer(editor, "Two versions", "Point at a version to see it. The other stays in the frame's history.", [
    {
      title: `${theirs.author}'s version`,
      detail: `Saved first. Compared with yours: ${describeChanges(mine.people, theirs.people)}.`,
      verb: "Keep theirs",
      ...keeping(theirs.people, "edit"),
    },
    {
      title: "Your version",
      detail: capital(`${DEEDS[mine.action].toLowerCase()}, with ${count(mine.people.length, "person", "people")}.`),
      verb: "Keep mine",
      ...keeping(mine.people, mine.action, mine.note),
    },
  ]);
}

/**
 * A list beside the stage, which previews the version that is pointed at.
 * @param {Editor} editor @param {string} title @param {string} lead @param {Version[]} versions
 */
function offer(editor, title, lead, versions) {
  editor.settle();
  editor.resetTools();
  const items = versions.map(({ title, detail, note, people, verb, choose }) => {
    const onclick = () => {
      dialog.close();
      editor.preview = null;
      choose();
      editor.resetTools();
    };
    const text = h("div", {}, h("strong", {}, title), h("small", {}, detail), note && h("q", {}, note));
    const item = h("li", {}, text, verb && h("button", { onclick }, verb));
    for (const type of ["pointerenter", "focusin"]) {
      item.addEventListener(type, () => {
        editor.preview = people;
        for (const each of items) each.ariaCurrent = String(each === item);
        editor.update();
      });
    }
    return item;
  });
  const dialog = openDialog(editor, "drawer", title, h("p", "quiet", lead), h("ol", "versions", ...items));
}
