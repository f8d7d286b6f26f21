// What the stage shows when it has no picture.

/** @import {Queue} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Heartbeat} from "../state/heartbeat.js" */
/** @import {Controls} from "./controls.js" */
/** @import {Child} from "./dom.js" */
import { UNREACHABLE, statusOf } from "../sync/api.js";
import { count } from "../words.js";
import { h } from "./dom.js";

const MOST_OFFERS = 5;
const PURPOSES = {
  label: "",
  review: "Approve, fix or send back what is done.",
  blind: "Labelled with no proposal, to score models fairly.",
  calibrate: "Everyone labels these, to measure agreement.",
};

/** @param {Controls} ui @param {Heartbeat} heartbeat */
export function cards(ui, heartbeat) {
  const { editor } = ui;
  const { route } = editor;
  /** @type {keyof typeof CARDS | null} */
  let shown = null;
  return ui.children(
    h("div", "cover"),
    () => {
      if (editor.current) shown = editor.picture ? null : "missing";
      else if (statusOf(heartbeat.failure) === UNREACHABLE) shown = "offline";
      else if (!route.isMoving) shown = editor.session.frames ? "finished" : "empty";
      return [shown, route.feed.queue.id, editor.session];
    },
    (name) => [name && CARDS[name](editor)],
  );
}

/** @param {string} title @param {string} text @param {...Child} more */
export function card(title, text, ...more) {
  return h("div", "card", h("h1", {}, title), h("p", {}, text), ...more);
}

/** @satisfies {Record<string, (editor: Editor) => HTMLElement>} */
const CARDS = {
  empty: () => card("No frames yet", "They open here once the project's owner has added footage."),
  offline: () =>
    card("The server can't be reached", "Your work is kept. The editor goes on as soon as the server is back."),
  missing: () =>
    card(
      "This frame's image is missing",
      "Its file in the project's frames folder is gone or damaged. Restore it, skip it with →, or exclude it with K.",
    ),
  finished,
};

/** @param {Editor} editor */
function finished(editor) {
  const { session, route } = editor;
  const open = session.queues.find(({ id }) => id === route.feed.queue.id) ?? route.feed.queue;
  const others = session.queues.filter(({ id, left }) => left > 0 && id !== open.id).slice(0, MOST_OFFERS);
  const offers = h("div", "offers", ...others.map((queue) => offer(editor, queue)));
  if (open.left > editor.link.outbox.unsent.length) {
    const last = count(open.left, "frame");
    const text = `Others have the last ${last} of “${open.name}” open. If one is left undone, it opens here.`;
    return card("Nothing is free just now", text, offers);
  }
  const text = `“${open.name}” has no frames left. ${others.length ? "These still do:" : "Nor has any other queue."}`;
  const next = session.owner ? link("/", "See what to do next") : link("/team", "See the team's progress");
  return card("Queue finished", text, offers, h("div", "actions", next));
}

/** @param {Editor} editor @param {Queue} queue */
function offer({ route }, { id, name, purpose, left }) {
  const text = h("span", "label", h("strong", {}, name), h("small", {}, PURPOSES[purpose]));
  return h("button", { onclick: () => route.enter(id) }, text, h("span", "quiet", count(left, "frame")));
}

/** @param {string} href @param {string} text */
function link(href, text) {
  return h("a", { href, className: "button" }, text);
}
