// The filmstrip's bars, round its sheet. It lies over the editor, which stays as it was beneath.

/** @import {Heartbeat} from "../state/heartbeat.js" */
/** @import {Controls} from "../ui/controls.js" */
/** @import {Filmstrip} from "./filmstrip.js" */
/** @import {Role} from "./stretch.js" */
import { isEnabled } from "../commands/index.js";
import { NO_TRACK } from "../pose/person.js";
import { colourOf, nameOf } from "../tracks/identity.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { alerts } from "../ui/notices.js";
import { saving } from "../ui/title-bar.js";
import { count } from "../words.js";
import { OPENING } from "./commands.js";
import { prefetchScreen } from "./prefetch.js";
import { Sheet } from "./sheet.js";

/**
 * Returns the function that shows it, brings it up to date, or takes it away. Call that before the bindings' update.
 * @param {Controls} ui @param {Heartbeat} heartbeat
 */
export function filmstripScreen(ui, heartbeat) {
  const { editor } = ui;
  const sheet = new Sheet(editor);
  const text = (/** @type {HTMLElement} */ element, /** @type {(strip: Filmstrip) => string} */ read) =>
    ui.text(element, () => (editor.filmstrip ? read(editor.filmstrip) : ""));
  const icons = (/** @type {string[]} */ ...names) => names.map((name) => ui.button(name, "icon"));
  // Comparing a conflict's versions needs the stage.
  ui.watch(
    () => [editor.current, editor.preview],
    () => editor.filmstrip?.dismiss(),
  );
  ui.watch(
    () => [editor.filmstrip?.stretch],
    (stretch) => stretch && heartbeat.beatSoon(1000),
  );
  // A list of chosen frames leads from one recording to another, so their neighbours are seldom wanted.
  const isLikely = () => isEnabled(editor, OPENING.filmstrip) && !editor.route.feed.queue.chosen;
  ui.watch(
    () => [editor.filmstrip ? editor.filmstrip.stretch.later : isLikely() ? editor.current?.frame.id : null],
    (first) => prefetchScreen(editor, first),
  );
  const accept = ui.button("stripAccept", "key", text(h("span", "label"), verdict));
  accept.classList.add("primary");
  const element = h(
    "div",
    "filmstrip",
    h(
      "header",
      "title-bar",
      ...icons("stripClose"),
      text(h("h1"), title),
      h("nav", { ariaLabel: "People" }, cast(ui), ui.button("stripWhole")),
      saving(ui, heartbeat),
      ...icons("stripUndo", "stripRedo"),
    ),
    alerts(ui, heartbeat),
    h("div", "stage", sheet.element),
    h(
      "footer",
      {},
      ...icons("stripEarlier", "stripLater"),
      ui.button("stripPlay", "row"),
      text(h("p", { role: "status" }), advice),
      ...icons("stretch", "stripHide", "stripSmaller", "stripLarger", "stripHelp"),
      accept,
    ),
  );
  return () => {
    const strip = editor.filmstrip;
    strip?.catchUp();
    if (!strip) {
      element.remove();
      return void delete editor.root.dataset.filmstrip;
    }
    if (!element.isConnected) editor.root.append(element);
    sheet.draw(strip);
    editor.root.dataset.filmstrip = strip.filler ? "person" : "whole";
    element.ariaBusy = `${strip.isLoading || Boolean(strip.filler?.isBusy)}`;
  };
}

/** A tab for each person in these frames, ticked once they are accepted in all. @param {Controls} ui */
function cast(ui) {
  const { editor } = ui;
  const roles = () => editor.filmstrip?.stretch.cast ?? [];
  const isShown = (/** @type {number} */ track) =>
    Boolean(editor.filmstrip?.filler && editor.filmstrip.cells.some(({ own }) => own?.track === track));
  return ui.children(
    h("div", "cast"),
    () => [
      String(roles().map(({ track, waiting }) => [track, !waiting, isShown(track)])),
      JSON.stringify(roles().map(name)),
    ],
    () =>
      roles().map((role) => {
        const { track, waiting } = role;
        const dot = h("span", "dot");
        dot.style.background = colourOf(track);
        const follow = () => roles().forEach((now) => now.track === track && editor.filmstrip?.followRole(now));
        const properties = { onclick: ui.action(follow), ariaPressed: `${isShown(track)}` };
        const tab = h("button", properties, dot, name(role), !waiting && icon("tick"));
        if (isShown(track)) requestAnimationFrame(() => tab.scrollIntoView({ block: "nearest", inline: "nearest" }));
        return tab;
      }),
  );
}

/** @param {Role} role */
function name({ track, sightings: [{ cell, person }] }) {
  const own = nameOf(cell.frame, [person], 0);
  return track === NO_TRACK ? "No track" : /^\d+$/.test(own) ? `Person ${own}` : own;
}

/** @param {Filmstrip} strip */
function title({ slots, editor }) {
  const frames = slots.length ? `, frames ${slots[0].number}–${slots.at(-1)?.number}` : "";
  return `${editor.current?.frame.recording}${frames}`;
}

/** @param {Filmstrip} strip */
function verdict({ pending, filler }) {
  if (!pending.length) return "Next";
  return filler ? `Accept ${count(pending.length, "pose")}` : `Finish ${count(pending.length, "frame")}`;
}

/** @param {Filmstrip} strip */
function advice({ editor, filler, overlayHidden, active, cells }) {
  if (editor.message || filler?.failure) return editor.message || (filler?.failure ?? "");
  if (overlayHidden) return "The skeletons are hidden. H shows them.";
  if (!cells.length) return "None of these frames is yours to label here.";
  if (!filler) return "Is anybody missing? Double-click them. Click a person to correct them.";
  if (active?.hover?.kind === "joint") return "Drag it · Q occluded · O absent · Z swaps the limb's sides";
  if (active?.pose) return "X swaps sides · K keeps it as it is · Del if they aren't here · E opens the frame";
  return "Correct a frame or two, and those between follow.";
}
