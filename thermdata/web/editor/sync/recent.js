/**
 * A map that keeps only what was used last, so that memory stays flat however many frames pass.
 * @template Key, Value
 */
export class Recent {
  /** @type {Map<Key, Value>} */
  #items = new Map();
  #capacity;
  #discard;

  /** @param {number} capacity @param {(value: Value) => void} [discard] */
  constructor(capacity, discard) {
    this.#capacity = capacity;
    this.#discard = discard;
  }

  /** @param {Key} key */
  get(key) {
    const value = this.#items.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  /** @param {Key} key @param {Value} value */
  set(key, value) {
    this.#items.delete(key);
    this.#items.set(key, value);
    this.trim(this.#capacity);
    return value;
  }

  /** @param {Key} key */
  delete(key) {
    this.#items.delete(key);
  }

  /** @param {number} size */
  trim(size) {
    for (const [key, value] of this.#items) {
      if (this.#items.size <= size) break;
      this.#items.delete(key);
      this.#discard?.(value);
    }
  }
}
