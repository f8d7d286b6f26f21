-- What annotators make, and how the work is handed out.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    base TEXT,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    mode TEXT NOT NULL,
    created REAL NOT NULL,
    seconds REAL NOT NULL,
    note TEXT NOT NULL,
    proposal_id INTEGER,
    outcome TEXT NOT NULL,
    state TEXT NOT NULL,
    poses INTEGER NOT NULL,
    drags INTEGER,
    untouched INTEGER,
    provenance TEXT NOT NULL, -- JSON: each person's origin, model and touched joints
    aids TEXT, -- JSON: each origin and model that may have shaped the label; NULL from format 1
    people BLOB NOT NULL
);
CREATE INDEX revisions_by_frame ON revisions (frame_id);
CREATE INDEX conflicting_revisions ON revisions (frame_id) WHERE outcome = 'conflict';
CREATE INDEX blind_revisions ON revisions (frame_id, author) WHERE mode = 'blind';

-- What each person has been shown of a frame, besides its picture.
CREATE TABLE sightings (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    viewer TEXT NOT NULL,
    origin TEXT NOT NULL,
    model_id INTEGER NOT NULL, -- or 0
    PRIMARY KEY (frame_id, viewer, origin, model_id)
) WITHOUT ROWID;

CREATE TABLE queues (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, purpose TEXT NOT NULL);
CREATE TABLE queue_frames (
    queue_id INTEGER NOT NULL REFERENCES queues ON DELETE CASCADE,
    position INTEGER NOT NULL,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    queued_at_id INTEGER NOT NULL, -- the frame's accepted revision when it was queued, or 0
    PRIMARY KEY (queue_id, position),
    UNIQUE (frame_id, queue_id)
) WITHOUT ROWID;

CREATE TABLE leases (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    holder TEXT NOT NULL,
    annotator TEXT NOT NULL,
    expires REAL NOT NULL
);

-- Consecutive frames that one editor works through. Those of one purpose never overlap.
CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    purpose TEXT NOT NULL,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    first INTEGER NOT NULL, -- positions
    last INTEGER NOT NULL,
    holder TEXT NOT NULL,
    annotator TEXT NOT NULL,
    heard REAL NOT NULL
);

-- The revisions that sent a frame back, where it no longer waits for its author.
CREATE TABLE handed_over (revision_id INTEGER PRIMARY KEY REFERENCES revisions ON DELETE CASCADE);

-- Audit findings that were judged to be no error.
CREATE TABLE dismissals (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    label TEXT NOT NULL, -- a digest of the people, without their tracks
    kind TEXT NOT NULL,
    joints TEXT NOT NULL, -- JSON
    box TEXT NOT NULL, -- JSON
    author TEXT NOT NULL,
    PRIMARY KEY (frame_id, label, kind, joints, box)
) WITHOUT ROWID;

CREATE TABLE members (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE, owner INTEGER NOT NULL) WITHOUT ROWID;
