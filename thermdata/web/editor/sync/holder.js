// The name under which this tab leases frames.

/** @import {Link} from "./frame-cache.js" */
import { newKey, post } from "./api.js";

const NAME = "thermdata:holder";

// It is stored only during a reload. So a reloaded tab keeps its frames, and a duplicated one gets frames of its own.
export const holder = sessionStorage.getItem(NAME) ?? newKey();
sessionStorage.removeItem(NAME);
addEventListener("pagehide", () => sessionStorage.setItem(NAME, holder));
addEventListener("pageshow", () => sessionStorage.removeItem(NAME));

/** If this fails, the leases run out by themselves. @param {Link} link */
export function release({ project, annotator }) {
  post("release", { project, annotator, holder }, { lasting: true }).catch(() => {});
}
