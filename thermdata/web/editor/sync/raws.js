import { getRaw } from "./api.js";
import { Recent } from "./recent.js";

/**
 * A frame's values before they were cut to 8 bits, with its recording's window from 0 to 1.
 * @typedef {{black: number, white: number, shares: Float32Array}} Raw
 */

const KEPT = 4;

/** Raw values, fetched only for the frames that are shown in another brightness or contrast. */
export class Raws {
  /** Null while it is on its way, and if there is none. @type {Recent<string, Raw | null>} */
  #raws = new Recent(KEPT);
  #arrived;

  /** @param {() => void} arrived */
  constructor(arrived) {
    this.#arrived = arrived;
  }

  /** @param {{id: number, image: string, deep: boolean}} frame */
  of({ id, image, deep }) {
    if (!deep) return null;
    if (this.#raws.get(image) === undefined) {
      this.#raws.set(image, null);
      getRaw(id).then(
        (values) => {
          this.#raws.set(image, { black: values[0], white: values[1], shares: values.subarray(2) });
          this.#arrived();
        },
        () => {},
      );
    }
    return this.#raws.get(image) ?? null;
  }
}
