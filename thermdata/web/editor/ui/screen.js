/** @import {Editor} from "../state/editor.js" */
/** @import {Pulse} from "../state/pulse.js" */
import { Stage } from "../stage/stage.js";
import { cards } from "./cards.js";
import { Controls } from "./controls.js";
import { fill, h } from "./dom.js";
import { inspector } from "./inspector.js";
import { alerts, briefing, hint, suspicion } from "./notices.js";
import { timelineBar } from "./timeline-bar.js";
import { titleBar } from "./title-bar.js";
import { toolbox } from "./toolbox.js";

/**
 * Lay the editor out in its root; return the function that brings it up to date.
 * @param {Editor} editor @param {Pulse} pulse
 */
export function buildScreen(editor, pulse) {
  const { root, route } = editor;
  const [ui, stage] = [new Controls(editor), new Stage(editor)];
  const middle = h("div", "stage", stage.canvas, cards(ui, pulse), alerts(ui, pulse), hint(ui));
  fill(
    root,
    toolbox(ui),
    h("main", {}, titleBar(ui, pulse), briefing(ui), suspicion(ui), middle, timelineBar(ui)),
    inspector(ui),
  );

  // A clicked button doesn't take the focus, so that Enter goes on meaning "accept".
  root.onmousedown = (event) => {
    if (!(event.target instanceof Element) || event.target.closest("dialog, select, input")) return;
    if (!event.target.closest(".briefing, .alert span, h1")) event.preventDefault();
    root.focus();
  };
  ui.watch(
    () => [editor.sheet, route.feed],
    () => pulse.beatSoon(),
  );

  return () => {
    const { sheet } = editor;
    if (sheet && !sheet.frame.blind) route.timeline?.setState(sheet.frame.id, sheet.frame.state);
    ui.update();
    stage.draw();
    if (editor.painted === sheet) return;
    editor.painted = sheet;
    if (sheet) root.dataset.frame = `${sheet.frame.id}`;
    else delete root.dataset.frame;
  };
}
