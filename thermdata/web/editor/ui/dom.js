// Building elements, and keeping them up to date. Strings only ever become text.

/** Work that a render puts off for this long neither delays its paint nor competes with it. */
export const AFTER_PAINT_MS = 20;

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] A string is the class.
 * @param {...Child} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/** @template {Element} Parent @param {Parent} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
  return parent;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return fill(element, ...children);
}

/** A function that does some work only if the work's inputs differ from the last time, and says if it did. */
export function whenChanged() {
  /** @type {unknown[] | undefined} */
  let last;
  return (/** @type {unknown[]} */ inputs, /** @type {() => void} */ work) => {
    if (last?.length === inputs.length && last.every((input, place) => Object.is(input, inputs[place]))) return false;
    last = inputs;
    work();
    return true;
  };
}

/** The parts of the page that follow the editor's state. Each is touched only when what it shows has changed. */
export class Bindings {
  /** @type {(() => void)[]} */
  #updates = [];

  /**
   * @template {unknown[]} Values @template {(...values: Values) => void} Write @param {() => [...Values]} read
   * @param {Write} write
   */
  watch(read, write) {
    const ifChanged = whenChanged();
    this.#updates.push(() => {
      const values = read();
      ifChanged(values, () => write(...values));
    });
  }

  /**
   * Keep an element's text up to date, and hide it while it has none.
   * @template {HTMLElement} E @param {E} element @param {() => string} read
   */
  text(element, read) {
    this.watch(
      () => [read()],
      (text) => Object.assign(element, { textContent: text, hidden: !text }),
    );
    return element;
  }

  /**
   * Build an element's children again whenever `read` gives something else.
   * @template {HTMLElement} E @template {unknown[]} Values @template {(...values: Values) => Child[]} Build
   * @param {E} element @param {() => [...Values]} read @param {Build} build
   */
  children(element, read, build) {
    this.watch(read, (...values) => {
      element.hidden = !fill(element, ...build(...values)).hasChildNodes();
    });
    return element;
  }

  update() {
    for (const update of this.#updates) update();
  }
}
