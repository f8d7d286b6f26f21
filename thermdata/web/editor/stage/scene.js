// What hit-testing, drags and their aids need to know. The editor is one such scene, and so is each cell of the filmstrip.

/** @import {Editor} from "../state/editor.js" */
/** @import {LocalFrame} from "../sync/local-frame.js" */

/** @typedef {Pick<LocalFrame, "frame" | "people" | "draft" | "isDoubtful" | "isEstimated">} Drafting */
/** @typedef {"people" | "person" | "selected" | "joint" | "select"} Selection */
/** @typedef {"hover" | "pointer" | "gesture" | "tool" | "guide" | "isDrawing"} Handling */
/** @typedef {Pick<Editor, Selection | Handling | "view" | "overlayHidden"> & {current: Drafting | null}} Scene */

export {};
