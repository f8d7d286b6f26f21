// The left panel: the queue, and the tools that don't depend on a selection.

/** @import {Controls} from "./controls.js" */
import { setTone } from "../commands/looking.js";
import { PALETTES, windowOf } from "../stage/tone.js";
import { section } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { askForName } from "./questions.js";

/** @param {Controls} ui */
export function toolbox(ui) {
  const rows = (/** @type {string[]} */ ...names) => names.map((name) => ui.button(name, "row"));
  const zoom = h("span", "beside", ui.button("zoomOut", "icon"), ui.button("zoomIn", "icon"));
  return h(
    "aside",
    "panel toolbox",
    h(
      "div",
      "scrolls",
      queuePicker(ui),
      section("Add", ...rows("findPerson", "newPerson", "newBox", "newCrowd", "copy", "copyMissing")),
      section("Frame", ...rows("nobody", "exclude", "history")),
      section(["View", zoom], ...rows("fit", "play", "hide", "changes"), colourButton(ui)),
      section(
        ["Display", h("span", "beside", ui.button("stretch", "icon"), ui.button("plain"))],
        slider(ui, "brightness", "Brightness"),
        slider(ui, "contrast", "Contrast"),
        h("div", "pair", palettePicker(ui), ui.button("invert")),
        ui.text(h("small", "window"), () => rawWindow(ui.editor)),
      ),
    ),
    h("footer", {}, annotator(ui), ui.button("help", "icon")),
  );
}

/** Only a paired recording has it. @param {Controls} ui */
function colourButton(ui) {
  const { editor } = ui;
  const label = () => (editor.colourShare === 0.5 ? "Colour, blended" : "Colour camera");
  const button = ui.button("colour", "row", ui.text(h("span", "label"), label));
  ui.watch(
    () => [Boolean(editor.current?.frame.colour)],
    (isPaired) => (button.hidden = !isPaired),
  );
  return button;
}

/** @param {Controls} ui */
function queuePicker(ui) {
  const { editor } = ui;
  const { route } = editor;
  const select = h("select", { ariaLabel: "Queue" });
  select.onfocus = () => route.refreshSession().catch(() => {});
  select.onchange = () => {
    editor.root.focus();
    void route.enter(select.value);
  };
  ui.children(
    select,
    () => [editor.session.queues, route.feed.queue.id],
    (queues, open) =>
      queues.map(({ id, name, left }) => {
        const text = id === open ? name : `${name} (${left.toLocaleString("en")})`;
        return h("option", { value: id, selected: id === open }, text);
      }),
  );
  const left = ui.text(h("span", "beside left"), () => `${route.feed.left.toLocaleString("en")} left`);
  return section(["Queue", left], select);
}

/** @param {Controls} ui @param {"brightness" | "contrast"} name @param {string} label */
function slider(ui, name, label) {
  const { editor } = ui;
  const input = h("input", { type: "range", min: "-1", max: "1", step: "0.02" });
  input.oninput = () => setTone(editor, { [name]: input.valueAsNumber });
  input.onpointerup = () => editor.root.focus();
  ui.watch(
    () => [editor.tone[name]],
    (value) => (input.valueAsNumber = value),
  );
  return h("label", "slider", label, input);
}

/** @param {Controls["editor"]} editor */
function rawWindow({ raw, tone }) {
  if (!raw) return "";
  const ends = windowOf(raw, tone).map((value) => value.toLocaleString("en", { maximumSignificantDigits: 4 }));
  return `Raw values ${ends.join(" to ")}`;
}

/** @param {Controls} ui */
function palettePicker(ui) {
  const { editor } = ui;
  const options = Object.keys(PALETTES).map((name) => h("option", {}, name));
  const select = h("select", { ariaLabel: "Palette", title: "Palette (P)" }, ...options);
  select.onchange = () => {
    editor.root.focus();
    setTone(editor, { palette: select.value });
  };
  ui.watch(
    () => [editor.tone.palette],
    (palette) => (select.value = palette),
  );
  return select;
}

/** @param {Controls} ui */
function annotator(ui) {
  const { editor } = ui;
  const fixed = editor.session.signed_in;
  const title = fixed ? "You are signed in under this name" : "Change your name";
  const name = ui.text(h("span", "label"), () => editor.link.annotator);
  const onclick = () => askForName(editor);
  return h("button", { className: "as-row annotator", title, disabled: fixed, onclick }, icon("annotator"), name);
}
