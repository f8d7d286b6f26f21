/** @import {Frame} from "../types.js" */
import { getColour, statusOf } from "./api.js";
import { Recent } from "./recent.js";

const KEPT = 10;
const RETRY_MS = 3000;

/** The colour camera's pictures, fetched only while they are shown. */
export class Colours {
  /** @type {Recent<string, ImageBitmap | "coming" | "none">} */
  #pictures = new Recent(KEPT, (picture) => typeof picture === "string" || picture.close());
  #arrived;

  /** @param {() => void} arrived */
  constructor(arrived) {
    this.#arrived = arrived;
  }

  /** A frame's picture, which is asked for if it is new. @param {Pick<Frame, "id" | "colour">} frame */
  of({ id, colour }) {
    if (!colour) return "none";
    const key = `${id} ${colour}`;
    const known = this.#pictures.get(key);
    if (!known) void this.#fetch(id, key);
    return known ?? this.#pictures.set(key, "coming");
  }

  /** @param {number} id @param {string} key */
  async #fetch(id, key) {
    try {
      this.#pictures.set(key, await createImageBitmap(await getColour(id)));
    } catch (error) {
      this.#pictures.set(key, "none");
      // After an outage, it is asked for again.
      if (statusOf(error) !== 404) setTimeout(() => this.#pictures.delete(key), RETRY_MS);
    }
    this.#arrived();
  }
}
