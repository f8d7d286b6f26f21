// Other versions of the open frame: its history, and the two sides of a conflict.

/** @import {Action, MadeChange, Person, Revision} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Entry} from "../sync/outbox.js" */
import { describeChanges } from "../pose/proposal.js";
import { capital, count } from "../words.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";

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
  let stored = await route.feed.frames.history(id);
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
  /** The newest first. What the oldest save changed is known only once the one before it has been fetched. */
  const versions = () => {
    let earlier = stored[0]?.earlier ? null : (proposal?.people ?? []);
    /** @type {Version[]} */
    const all = [...stored, ...coming].map((entry) => {
      if ("description" in entry) return changeEntry(editor, entry, current.people);
      const { action, mode, author, created, outcome, note, people } = entry;
      const changes = earlier ? describeChanges(earlier, people) : count(people.length, "person", "people");
      earlier = people;
      return {
        title: `${mode === "import" ? "Imported" : DEEDS[action]} by ${author}`,
        detail: `${WHEN.format(created * 1000)} · ${changes}${OUTCOMES[outcome]}`,
        note,
        ...restoring(people),
      };
    });
    if (proposal) {
      const detail = count(proposal.people.length, "person", "people");
      all.unshift({ title: "Proposed by the model", detail, ...restoring(proposal.people) });
    }
    return all.reverse();
  };
  const lead = versions().length
    ? "Point at a version to see it. Restoring one loses nothing."
    : "Nothing is saved yet.";
  const { list, show } = offer(editor, "History", lead, versions());
  const offerMore = () => {
    const [oldest] = stored;
    if (!oldest?.earlier) return;
    const left = h("small", {}, count(oldest.earlier, "earlier version"));
    const onclick = async () => {
      button.disabled = true;
      try {
        stored = [...(await route.feed.frames.history(id, oldest.key)), ...stored];
        const place = [...list.children].indexOf(more);
        show(versions());
        offerMore();
        list.querySelectorAll("li")[place]?.focus();
      } catch (error) {
        left.textContent = error instanceof Error ? error.message : String(error);
        button.disabled = false;
      }
    };
    const button = h("button", { onclick }, "Show more");
    const more = h("li", {}, left, button);
    list.insertBefore(more, proposal ? list.lastChild : null);
  };
  offerMore();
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
  const list = h("ol", "versions");
  const itemOf = (/** @type {Version} */ { title, detail, note, people, verb, choose }) => {
    const onclick = (/** @type {MouseEvent} */ event) => {
      if (event.detail > 1) return; // The first click was on "Show more", whose place this has taken.
      dialog.close();
      editor.preview = null;
      choose();
      editor.resetTools();
    };
    const text = h("div", {}, h("strong", {}, title), h("small", {}, detail), note && h("q", {}, note));
    const item = h("li", { tabIndex: -1 }, text, verb && h("button", { onclick }, verb));
    for (const type of ["pointerenter", "focusin"]) {
      item.addEventListener(type, () => {
        editor.preview = people;
        for (const each of list.children) each.ariaCurrent = String(each === item);
        editor.update();
      });
    }
    return item;
  };
  const show = (/** @type {Version[]} */ shown) => fill(list, ...shown.map(itemOf));
  const dialog = openDialog(editor, "drawer", title, h("p", "quiet", lead), show(versions));
  return { list, show };
}
