/** @import {Editor} from "../state/editor.js" */
/** @import {Heartbeat} from "../state/heartbeat.js" */
import { filmstripScreen } from "../filmstrip/screen.js";
import { Stage } from "../stage/stage.js";
import { changeReport } from "../tracks/dialog.js";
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
 * @param {Editor} editor @param {Heartbeat} heartbeat
 */
export function buildScreen(editor, heartbeat) {
  const { root, route } = editor;
  const [ui, stage] = [new Controls(editor), new Stage(editor)];
  const middle = h(
    "div",
    "stage",
    stage.canvas,
    cards(ui, heartbeat),
    alerts(ui, heartbeat),
    hint(ui),
    changeReport(ui),
  );
  const updateFilmstrip = filmstripScreen(ui, heartbeat);
  fill(
    root,
    toolbox(ui),
    h("main", {}, titleBar(ui, heartbeat), briefing(ui), suspicion(ui), middle, timelineBar(ui)),
    inspector(ui),
  );

  // A clicked button doesn't take the focus, so that Enter goes on meaning "accept".
  root.onmousedown = (event) => {
    if (!(event.target instanceof Element) || event.target.closest("dialog, select, input")) return;
    if (!event.target.closest(".briefing, .alert span, h1")) event.preventDefault();
    root.focus();
  };
  ui.watch(
    () => [editor.current, route.feed],
    () => heartbeat.beatSoon(),
  );

  return () => {
    const { current } = editor;
    if (current && !current.frame.blind) route.timeline?.setState(current.frame.id, current.frame.state);
    updateFilmstrip();
    ui.update();
    stage.draw();
    if (editor.painted === current) return;
    editor.painted = current;
    if (current) root.dataset.frame = `${current.frame.id}`;
    else delete root.dataset.frame;
  };
}
