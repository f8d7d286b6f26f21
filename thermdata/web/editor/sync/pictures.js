import { getImage, statusOf } from "./api.js";
import { Recent } from "./recent.js";

/** A frame's neighbours, the frames ahead in the queue, and a few that were just left. */
const KEPT = 24;

/** Frames' images, decoded ahead of time. */
export class Pictures {
  /** @type {Recent<string, ImageBitmap>} */
  #decoded = new Recent(KEPT, (picture) => picture.close());
  /** @type {Map<string, Promise<ImageBitmap | null>>} */
  #loading = new Map();

  /** @param {string} name */
  ready(name) {
    return this.#decoded.get(name);
  }

  /** Null for an image that is missing or damaged. @param {string} name */
  async load(name) {
    const picture = this.ready(name) ?? this.#loading.get(name);
    if (picture) return picture;
    const loading = this.#fetch(name).finally(() => this.#loading.delete(name));
    this.#loading.set(name, loading);
    return loading;
  }

  /** A failure here shows when the frame is opened. @param {string[]} names */
  prefetch(names) {
    for (const name of names) this.load(name).catch(() => {});
  }

  clear() {
    this.#decoded.trim(0);
  }

  /** @param {string} name */
  async #fetch(name) {
    try {
      // Labels refer to the pixels as they are stored.
      return this.#decoded.set(name, await createImageBitmap(await getImage(name), { colorSpaceConversion: "none" }));
    } catch (error) {
      if (error instanceof DOMException || statusOf(error) === 404) return null;
      throw error;
    }
  }
}
