// The right panel: the frame's people, the selected one, the activity, and the verdict.

/** @import {Controls} from "./controls.js" */
import { activityOf, tag, toggleActivity, verdict } from "../commands/frame.js";
import { doubts } from "../commands/joints.js";
import { selectPerson } from "../commands/people.js";
import { jointName } from "../pose/skeleton.js";
import { likelyJoin } from "../tracks/dialog.js";
import { colourOf, nameOf } from "../tracks/identity.js";
import { capital, count } from "../words.js";
import { bodyMap } from "./body-map.js";
import { section } from "./controls.js";
import { h } from "./dom.js";
import { keycap } from "./keycap.js";

/** @param {Controls} ui */
export function inspector(ui) {
  const buttons = (/** @type {string[]} */ ...names) => names.map((name) => ui.button(name));
  return h(
    "aside",
    "panel inspector",
    h(
      "div",
      "scrolls",
      people(ui),
      joint(ui),
      doubtful(ui),
      section("Swap left and right", h("div", "segments", ...buttons("swap", "swapHead", "swapArms", "swapLegs"))),
      section(
        ["Person", h("span", "beside", ui.button("track"))],
        h("div", "pair", ...buttons("move", "fitBox", "placeJoints", "clearJoints", "crowd", "remove")),
      ),
      activity(ui),
    ),
    verdicts(ui),
  );
}

/** @param {Controls} ui */
function people(ui) {
  const { editor } = ui;
  const chips = ui.children(
    h("div", "chips people"),
    () => [
      String(editor.people.map(({ track }) => track)),
      editor.people.length,
      editor.person,
      editor.current?.frame.names,
    ],
    (_, length, selected) =>
      length
        ? [...editor.people.keys()]
            .sort((a, b) => editor.people[a].track - editor.people[b].track)
            .map((person) => {
              const onclick = ui.action(() => selectPerson(editor, person));
              const name = nameOf(editor.current?.frame, editor.people, person);
              const chip = h(
                "button",
                { onclick, ariaLabel: `Person ${name}`, ariaPressed: String(person === selected) },
                h("span", "label", name),
              );
              chip.style.setProperty("--track", colourOf(editor.people[person].track));
              return chip;
            })
        : [h("span", "quiet", "Nobody")],
  );
  return section(["People", h("span", "beside", ui.button("nextPerson", "key", "Next"))], chips, likelyJoin(ui));
}

/** @param {Controls} ui */
function joint(ui) {
  const { editor } = ui;
  const name = ui.text(h("strong", "joint-name"), () => {
    const shown = editor.guide?.joint ?? editor.target.joint;
    return shown === null ? "No joint selected" : capital(jointName(shown));
  });

  const nudges = ["nudgeLeft", "nudgeUp", "nudgeDown", "nudgeRight"].map((way) => ui.button(way, "icon"));
  const steps = ui.button("nextJoint");
  const flags = ["visible", "occluded", "absent"].map((flag) => ui.button(flag));
  return h("section", "joint", bodyMap(ui), h("div", "stack", name, ...flags, h("div", "segments", ...nudges), steps));
}

/** @param {Controls} ui */
function doubtful(ui) {
  const heading = h("span");
  ui.watch(
    () => [ui.editor.current?.frame],
    () => {
      const left = doubts(ui.editor).length;
      Object.assign(heading, {
        textContent: `${left || "No"} doubtful joint${left === 1 ? "" : "s"}`,
        className: left ? "doubtful" : "",
      });
    },
  );
  const next = h("span", "beside", ui.button("nextDoubt", "key", "Next"));
  return section([heading, next], h("div", "pair", ui.button("doubtsOccluded"), ui.button("doubtsAbsent")));
}

/** @param {Controls} ui */
function activity(ui) {
  const { editor } = ui;
  const other = ui.button("newActivity");
  const clear = h("button", { onclick: ui.action(() => tag(editor, null)) }, "None");
  const chips = ui.children(
    h("div", "chips activities"),
    () => [editor.session.activities, activityOf(editor), editor.anchor !== null],
    (known, current, ranged) => [
      ...[...new Set(current === null ? known : [...known, current])].map((name, place) => {
        const onclick = ui.action(() => toggleActivity(editor, name));
        const key = place < Math.min(known.length, 9) && keycap(`${place + 1}`);
        return h(
          "button",
          { onclick, title: name, ariaPressed: String(name === current) },
          h("span", "label", name),
          key,
        );
      }),
      other,
      ranged && clear,
    ],
  );
  const extent = ui.text(h("span", "label"), () => {
    const { anchor, current, route } = editor;
    if (anchor === null || !current || !route.timeline) return "Range";
    return count(Math.abs(route.timeline.place(anchor) - route.timeline.place(current.frame.id)) + 1, "frame");
  });
  return section(["Activity", h("span", "beside", ui.button("range", "key", extent))], chips);
}

/** @param {Controls} ui */
function verdicts(ui) {
  const { editor } = ui;
  const label = ui.text(h("span", "label"), () => {
    const amended = editor.current?.isAmended;
    if (editor.guide) return "Finish placing";
    if (editor.current?.frame.state === "excluded") return "Next";
    if (verdict(editor) === "approve") return amended ? "Approve with fixes" : "Approve";
    return amended ? "Accept changes" : "Accept and next";
  });
  const [accept, sendBack] = [ui.button("accept", "key", label), ui.button("sendBack")];
  accept.classList.add("primary");
  ui.watch(
    () => [sendBack.disabled],
    (disabled) => (sendBack.hidden = disabled),
  );
  return h("footer", {}, sendBack, accept);
}
