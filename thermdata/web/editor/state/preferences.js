// What this browser remembers of its annotator.

/** @template T @param {string} name @param {T} otherwise @returns {T} */
export function recall(name, otherwise) {
  return JSON.parse(localStorage.getItem(`thermdata:${name}`) ?? "null") ?? otherwise;
}

/** @param {string} name @param {unknown} value */
export function remember(name, value) {
  localStorage.setItem(`thermdata:${name}`, JSON.stringify(value));
}
