// What passes between the editor and web/api.py. People are never changed in place, so they compare by identity.

/** @typedef {[x: number, y: number]} Point */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */
/** @typedef {[x: number, y: number, visibility: number]} Joint */
/** @typedef {"manual" | "model" | "propagated" | "imported" | "unknown"} Origin */
/** @typedef {{origin: Origin, model: number | null, touched: number[], accepted?: boolean}} Provenance */
/** @typedef {{box: Box, joints: Joint[], crowd: boolean, track: number} & Provenance} Person */
/** @typedef {{id: number, people: Person[], confidence: number[][]}} Proposal */
/** @typedef {"unlabelled" | "draft" | "done" | "approved" | "sent_back" | "excluded"} State */
/** @typedef {"edit" | "accept" | "approve" | "send_back" | "exclude" | "include" | "amend"} Action */
/** @typedef {"freeze" | "duplicate"} Repeat */

/**
 * @typedef {object} Frame
 * @property {number} id
 * @property {number} recording_id
 * @property {string} recording
 * @property {string} source The original file's name.
 * @property {number} position Its place in the recording, from 0.
 * @property {number} track_change The last change to a track that holds in it, or 0.
 * @property {Record<number, string>} names Of its people's tracks.
 * @property {number} index The frame's number in that file.
 * @property {number | null} timestamp
 * @property {number} width
 * @property {number} height
 * @property {string} image
 * @property {boolean} deep Whether its recording has raw values.
 * @property {string | null} colour Names its recording's pairing with a colour video, if it has one.
 * @property {string | null} doubt Why an import left it a draft.
 * @property {Repeat | null} repeat
 * @property {number} changed Grows with every change on the server.
 * @property {State} state
 * @property {State} state_if_included The same, unless the frame is excluded.
 * @property {boolean} blind
 * @property {boolean} locked It has a label that this blind queue neither shows nor asks for.
 * @property {boolean} aided Whether the author of `people` had seen a proposal or another label.
 * @property {boolean} second_opinion Whether `accepted` is kept beside the frame's own label.
 * @property {string | null} base The key of the revision that `people` are from.
 * @property {string | null} author Who last changed them, or the state.
 * @property {string | null} accepted_by
 * @property {Person[]} people
 * @property {Person[] | null} accepted The label that counts while the frame is done or approved.
 * @property {Finding[]} findings Likely errors in that label, the most suspect first.
 * @property {Proposal | null} proposal
 * @property {{author: string, note: string} | null} sent_back Until a review approves it.
 * @property {[id: number, image: string][]} neighbours In the order of time, this frame included.
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {Box} box Round the person concerned.
 * @property {string} reason
 * @property {number[]} joints
 * @property {Person | null} before The person as accepted; null for somebody who was missed.
 * @property {Person | null} after The person put right; null for one to delete.
 * @property {boolean} fixable
 */

/**
 * @typedef {object} Save
 * @property {string} annotator
 * @property {string} key
 * @property {string | null} base
 * @property {number} frame
 * @property {Action} action
 * @property {Person[]} people
 * @property {number | null} proposal
 * @property {number} track_change
 * @property {boolean} blind
 * @property {number} seconds
 * @property {string} note
 */

/**
 * The latest of an annotator's frames that stand sent back.
 * @typedef {object} Returned
 * @property {number} revision
 * @property {string} author Who sent it back.
 * @property {string} note
 * @property {Pick<Frame, "id" | "source" | "index" | "timestamp">} frame
 * @property {number[]} frames All of them.
 */

/** @typedef {{first: number, last: number, activity: string | null}} Tagging */

/**
 * @typedef {object} Revision
 * @property {string} key
 * @property {Action} action
 * @property {string} author
 * @property {"editor" | "blind" | "import"} mode
 * @property {"applied" | "conflict" | "second_opinion"} outcome
 * @property {number} created
 * @property {string} note
 * @property {Person[]} people
 */

/**
 * @typedef {object} TrackChange A change to one person over many frames.
 * @property {"join" | "split" | "exchange" | "delete" | "reject" | "swap" | "flag" | "box_only" | "tag"} verb
 * @property {number} track
 * @property {number} [other]
 * @property {number} [first] The frame where it begins; without one, the recording's first.
 * @property {number} [last]
 * @property {string} [part]
 * @property {number} [joint]
 * @property {number} [visibility]
 * @property {string} [activity]
 * @property {boolean} [force] Whether to change other people's frames too.
 */

/**
 * @typedef {object} MadeChange What came of one.
 * @property {string} key
 * @property {string} author
 * @property {number} created
 * @property {string} description
 * @property {number} frames
 * @property {number} theirs The frames that others had labelled or open.
 * @property {number} blind
 * @property {boolean} renumbers
 * @property {boolean} undone
 * @property {number} [edited] After an undo: the frames that stay, as they were edited since.
 */

/**
 * @typedef {object} Queue
 * @property {string} id
 * @property {string} name
 * @property {"label" | "review" | "blind" | "calibrate"} purpose
 * @property {boolean} blind
 * @property {boolean} chosen A list of frames, as opposed to a queue that follows from the frames' states.
 * @property {number} left
 */

/**
 * @typedef {object} Skeleton
 * @property {string[]} joints
 * @property {[number, number][]} limbs
 * @property {number[]} mirror
 * @property {Record<string, number[]>} parts
 */

/**
 * @typedef {object} Session
 * @property {string} project
 * @property {string} annotator
 * @property {boolean} signed_in
 * @property {boolean} owner
 * @property {Skeleton} skeleton
 * @property {{smallest_side: number, farthest: number, people: number}} limits Of a valid label.
 * @property {number} frames
 * @property {string[]} activities
 * @property {Queue[]} queues
 */

export {};
