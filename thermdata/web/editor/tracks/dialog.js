// What can be done to a person through time, and what came of it.

/** @import {TrackChange} from "../types.js" */
/** @import {Editor} from "../state/editor.js" */
/** @import {Controls} from "../ui/controls.js" */
/** @import {Lane} from "./lanes.js" */
import { NO_TRACK } from "../pose/person.js";
import { ABSENT, OCCLUDED, VISIBLE, jointName, skeleton } from "../pose/skeleton.js";
import { section } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { ask } from "../ui/questions.js";
import { capital, count } from "../words.js";
import { colourOf, nameOf } from "./identity.js";

/** A join is offered beside the people when the open frame is this near to where the two tracks meet. */
const NEAR_THE_JOIN = 3;

/** @param {Editor} editor */
export function showTrack(editor) {
  const { current, selected, people, lanes, trackChanges, anchor, route } = editor;
  if (!current || !selected) return;
  const [{ track }, { id }] = [selected, current.frame];
  const name = nameOf(current.frame, people, editor.person);
  const place = (/** @type {number} */ frame) => (route.timeline?.place(frame) ?? 0) + 1;
  const [first, last] = [id, anchor ?? id].sort((a, b) => place(a) - place(b));
  /** @type {[string, Partial<TrackChange>][]} */
  const ranges = [
    ["The whole track", {}],
    ["From here on", { first: id }],
    ["Up to here", { last: id }],
  ];
  if (anchor !== null)
    ranges.unshift([`The range, ${count(place(last) - place(first) + 1, "frame")}`, { first, last }]);
  const range = picker(
    "Frames",
    ranges.map(([label]) => label),
  );
  const joint = picker(
    "Joint",
    skeleton.joints.map((_, j) => capital(jointName(j))),
  );
  joint.selectedIndex = editor.target.joint ?? 0;

  /** @param {string} label @param {() => Omit<TrackChange, "track"> & {track?: number}} change */
  const button = (label, change) => {
    const onclick = () => {
      dialog.close();
      trackChanges.make({ track, ...change() });
    };
    return h("button", { onclick }, h("span", "label", label));
  };
  /** @param {string} label @param {Omit<TrackChange, "track">} change */
  const inRange = (label, change) =>
    button(label, () => ({ ...change, ...ranges[range.selectedIndex][1], joint: joint.selectedIndex }));

  const own = lanes.of(track);
  const likely = lanes.joinsOf(track);
  const apart = (/** @type {Lane} */ lane) => !lane.positions.some((position) => own?.positions.includes(position));
  const joinable = [...likely, ...(lanes.window?.lanes.filter((lane) => apart(lane) && !likely.includes(lane)) ?? [])];
  const span = (/** @type {Lane} */ { positions }) =>
    [positions[0], positions.at(-1)].map((at) => `${Number(at) + 1}/${route.timeline?.rows.length}`).join(" to ");
  const partner = picker(
    "Join with",
    joinable.map((lane) => `${lane.name}, in ${span(lane)}${likely.includes(lane) ? " (likely)" : ""}`),
  );
  const exchanges = people.flatMap(({ track: other }, at) =>
    other === track || other === NO_TRACK
      ? []
      : [button(`With ${nameOf(current.frame, people, at)}`, () => ({ verb: "exchange", other, first: id }))],
  );
  const rename = () => {
    const question = { title: "Name", label: "This person's name in the recording.", verb: "Rename", value: name };
    ask(editor, question, (answer) => trackChanges.rename(track, answer));
  };

  const dialog = openDialog(
    editor,
    "drawer track",
    `Person ${name}`,
    section(
      "Who this is",
      h(
        "div",
        "pair",
        button("Split from here", () => ({ verb: "split", first: id })),
        h("button", { onclick: rename }, "Rename…"),
      ),
      joinable.length > 0 &&
        h(
          "div",
          "beside-button",
          partner,
          button("Join", () => joining(own, joinable[partner.selectedIndex], track)),
        ),
      h("p", "quiet", "Two people who share a frame can't be joined. Split or delete one of them there first."),
    ),
    exchanges.length > 0 && section("Exchange from here on", h("div", "chips", ...exchanges)),
    section("In these frames", range),
    section(
      "Swap left and right",
      h(
        "div",
        "segments",
        inRange("Body", { verb: "swap" }),
        ...Object.keys(skeleton.parts).map((part) => inRange(capital(part), { verb: "swap", part })),
      ),
    ),
    section(
      "Flag a joint",
      joint,
      h(
        "div",
        "segments",
        ...Object.entries({ Visible: VISIBLE, Occluded: OCCLUDED, Absent: ABSENT }).map(([label, visibility]) =>
          inRange(label, { verb: "flag", visibility }),
        ),
      ),
    ),
    section(
      "Tag the frames",
      h("div", "chips", ...editor.session.activities.map((activity) => inRange(activity, { verb: "tag", activity }))),
    ),
    section(
      "Remove",
      h("div", "pair", inRange("Keep only the box", { verb: "box_only" }), inRange("Delete", { verb: "delete" })),
    ),
    button("This is not a person", () => ({ verb: "reject" })),
    h("p", "quiet", "Each change is one step to undo. Other people's frames are changed only if you confirm it."),
  );
  dialog.style.setProperty("--track", colourOf(track));
}

/** The offer to join the selected person to a track that ends or begins nearby. @param {Controls} ui */
export function likelyJoin(ui) {
  const { editor } = ui;
  const offered = () => {
    const { selected, current, lanes } = editor;
    const own = selected && lanes.of(selected.track);
    if (!own || !current) return undefined;
    return lanes.joinsOf(own.track).find(({ positions }) => {
      const end = positions[0] < own.positions[0] ? own.positions[0] : Number(own.positions.at(-1));
      return Math.abs(end - current.frame.position) <= NEAR_THE_JOIN;
    });
  };
  return ui.children(
    h("div", "likely-join"),
    () => [offered()?.track, editor.selected?.track],
    (_, track = NO_TRACK) => {
      const other = offered();
      if (!other) return [];
      const onclick = ui.action(() => editor.trackChanges.make(joining(editor.lanes.of(track), other, track)));
      return [h("span", "label quiet", `The same as ${other.name}?`), h("button", { onclick }, "Join")];
    },
  );
}

/** What the last change did, with what can be done about it. @param {Controls} ui */
export function changeReport(ui) {
  const { editor } = ui;
  const { trackChanges } = editor;
  ui.watch(
    () => [editor.current, editor.current?.savedAt],
    () => (trackChanges.report = null),
  );
  const button = (/** @type {string} */ label, /** @type {() => unknown} */ act) =>
    h("button", { onclick: ui.action(act) }, label);
  return ui.children(
    h("div", { className: "change-report", role: "status" }),
    () => [trackChanges.report],
    (report) =>
      report
        ? [
            h("span", {}, report.text),
            report.forced && button("Change those too", () => trackChanges.force(report)),
            report.key && button("Undo", () => trackChanges.undo(report.key)),
          ]
        : [],
  );
}

/**
 * The one who appears later takes the earlier one's name and colour.
 * @param {Lane | undefined} own @param {Lane} other @param {number} track @returns {TrackChange}
 */
function joining(own, other, track) {
  const isLater = (own?.positions[0] ?? Infinity) > other.positions[0];
  return isLater ? { verb: "join", track, other: other.track } : { verb: "join", track: other.track, other: track };
}

/** @param {string} ariaLabel @param {string[]} options */
function picker(ariaLabel, options) {
  return h("select", { ariaLabel }, ...options.map((text) => h("option", {}, text)));
}
