/** @import {Editor} from "../state/editor.js" */
import { recall } from "../state/preferences.js";
import { get, getImage } from "../sync/api.js";
import { Recent } from "../sync/recent.js";

export const SIZES = [12, 18, 24];
/** Somebody who goes on sooner than this is not about to open the filmstrip. */
const RESTING_MS = 700;

/** @type {Recent<string, boolean>} */
const fetched = new Recent(200);
let timer = 0;

/** The number of cells that this annotator has chosen. */
export function screenSize() {
  return recall("filmstrip", SIZES[1]);
}

/**
 * Bring a screen's images into the browser's cache, one by one, once the annotator has stayed a moment.
 * @param {Editor} editor @param {number | null | undefined} first
 */
export function prefetchScreen({ link: { project, annotator }, signal }, first) {
  clearTimeout(timer);
  const fetchAll = async () => {
    for (const name of await get(`frames/${first}/stretch/images`, { project, annotator, count: screenSize() })) {
      if (timer !== own || signal.aborted) return;
      if (!fetched.get(name)) await getImage(name);
      fetched.set(name, true);
    }
  };
  // A failure shows when the screen is opened.
  const own = (timer = setTimeout(() => first && fetchAll().catch(() => {}), RESTING_MS));
}
