/** @import {Frame, State} from "./types.js" */

/** @type {Record<State, string>} */
export const STATE_NAMES = {
  unlabelled: "Unlabelled",
  draft: "Draft",
  done: "Done",
  approved: "Approved",
  sent_back: "Sent back",
  excluded: "Excluded",
};

/** @param {number} number @param {string} one @param {string} [many] */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Pick<Frame, "source" | "index" | "timestamp">} frame */
export function frameName({ source, index, timestamp }) {
  return timestamp === null && !index ? source : `${source}, frame ${index}`;
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

export const REPEAT_NAMES = { freeze: "Calibration freeze", duplicate: "Near-duplicate" };
