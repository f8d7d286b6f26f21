// The browser's half of picture.py. Streamlit calls it again whenever its data changes.

/** A pointer that moves less than this many pixels of the screen has clicked. */
const CLICK = 4;

export default ({ parentElement, data, setStateValue }) => {
  let picture = parentElement.querySelector(".picture");
  if (picture?.dataset.size !== String(data.size)) {
    picture?.remove();
    picture = parentElement.appendChild(create(data, setStateValue));
  }
  picture.querySelector("img").src = data.src;
};

/** The marks are kept here from then on, so that a slow answer from the server can't undo a later one. */
function create({ kind, size, marks: given }, setStateValue) {
  const [picture, layer, marks] = [element("div", `picture ${kind}`), element("div", "layer"), structuredClone(given)];
  picture.append(Object.assign(element("img"), { alt: "", draggable: false }), layer);
  picture.dataset.size = String(size);
  picture.style.aspectRatio = size.join("/");
  picture.style.maxWidth = `${(70 * size[0]) / size[1]}vh`;

  const percent = (value, axis) => `${(100 * value) / size[axis]}%`;
  const place = ({ clientX, clientY }) => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map(
      (share, axis) => Math.min(Math.max(share, 0), 1) * size[axis],
    );
  };
  const draw = () => layer.replaceChildren(...marks.map(kind === "boxes" ? box : point));
  const save = () => {
    draw();
    setStateValue("marks", structuredClone(marks));
  };

  function point([x, y], index) {
    const made = element("div", "point");
    Object.assign(made.style, { left: percent(x, 0), top: percent(y, 1) });
    made.dataset.index = index;
    made.dataset.number = index + 1;
    return made;
  }

  function box([left, top, right, bottom], index) {
    const [made, cross] = [element("div", "box"), element("button")];
    Object.assign(made.style, { left: percent(left, 0), top: percent(top, 1) });
    Object.assign(made.style, { width: percent(right - left, 0), height: percent(bottom - top, 1) });
    Object.assign(cross, { textContent: "×", ariaLabel: `Remove box ${index + 1}` });
    cross.onclick = () => {
      marks.splice(index, 1);
      save();
    };
    made.append(cross);
    return made;
  }

  picture.onpointerdown = (down) => {
    if (down.button || down.target.closest("button")) return;
    const [start, held] = [place(down), down.target.dataset.index];
    const index = held === undefined ? marks.length : Number(held);
    let dragged = false;
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (move) => {
      dragged ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) >= CLICK;
      if (!dragged) return;
      marks[index] = kind === "boxes" ? spanned(start, place(move)) : place(move);
      draw();
    };
    picture.onlostpointercapture = () => {
      picture.onpointermove = null;
      if (kind === "points" && !dragged) marks.splice(index, 1, ...(held === undefined ? [start] : []));
      const [left, top, right, bottom] = marks[index] ?? [];
      if (kind === "boxes" && (left === right || top === bottom)) marks.splice(index, 1);
      save();
    };
  };
  draw();
  return picture;
}

/** The box of whole pixels between two corners. */
function spanned([x0, y0], [x1, y1]) {
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)].map(Math.round);
}

function element(tag, className = "") {
  return Object.assign(document.createElement(tag), { className });
}
