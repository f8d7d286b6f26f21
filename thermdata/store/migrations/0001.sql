CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO settings VALUES ('id', lower(hex(randomblob(16))));

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    group_name TEXT NOT NULL,
    tone TEXT NOT NULL,
    every INTEGER NOT NULL,
    tracks INTEGER NOT NULL DEFAULT 0 -- how many identities proposals have given out
);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    file TEXT NOT NULL
);
CREATE INDEX sources_by_hash ON sources (sha256);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    source_id INTEGER NOT NULL REFERENCES sources,
    frame_index INTEGER NOT NULL,
    timestamp REAL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    image TEXT NOT NULL,
    split TEXT,
    blind INTEGER NOT NULL DEFAULT 0, -- 1 in the blind test sample, 2 while held for a blind list
    activity TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    state TEXT NOT NULL DEFAULT 'unlabelled',
    head_id INTEGER REFERENCES revisions,
    accepted_id INTEGER REFERENCES revisions,
    people INTEGER NOT NULL DEFAULT 0, -- in the accepted revision
    proposal_id INTEGER REFERENCES proposals,
    carried_id INTEGER REFERENCES proposals, -- what the editor offers in the proposal's place
    repeat TEXT, -- 'freeze' or 'duplicate' if it shows nothing that the frames before don't
    changed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX frames_by_recording ON frames (recording_id);
CREATE INDEX frames_by_state ON frames (state);
CREATE INDEX frames_by_image ON frames (image);
CREATE INDEX frames_without_split ON frames (id) WHERE split IS NULL;
CREATE INDEX frames_by_change ON frames (changed);
CREATE INDEX frames_by_activity ON frames (activity) WHERE activity IS NOT NULL;
CREATE INDEX frames_to_do_by_recording ON frames (recording_id) WHERE state IN ('unlabelled', 'draft');
CREATE INDEX frames_to_do ON frames (blind) WHERE state IN ('unlabelled', 'draft');

-- `changed` lets what is derived from the project catch up by reading only what is new.
CREATE TRIGGER frame_added AFTER INSERT ON frames BEGIN
    UPDATE frames SET changed = (SELECT max(changed) + 1 FROM frames) WHERE id = new.id;
END;
CREATE TRIGGER frame_changed AFTER UPDATE ON frames WHEN new.changed = old.changed BEGIN
    UPDATE frames SET changed = (SELECT max(changed) + 1 FROM frames) WHERE id = new.id;
END;

-- How many frames there are of each kind, so that counting takes no longer in a large project.
CREATE TABLE tallies (
    recording_id INTEGER NOT NULL,
    split TEXT NOT NULL,
    state TEXT NOT NULL,
    blind INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    frames INTEGER NOT NULL,
    proposed INTEGER NOT NULL,
    people INTEGER NOT NULL,
    PRIMARY KEY (recording_id, split, state, blind, repeat)
) WITHOUT ROWID;
CREATE TRIGGER frame_tallied AFTER INSERT ON frames BEGIN
    INSERT INTO tallies VALUES (
        new.recording_id, coalesce(new.split, ''), new.state, new.blind, new.repeat IS NOT NULL,
        1, (new.proposal_id IS NOT NULL), new.people
    ) ON CONFLICT DO UPDATE SET
        frames = frames + excluded.frames, proposed = proposed + excluded.proposed, people = people + excluded.people;
END;
CREATE TRIGGER frame_retallied AFTER UPDATE OF split, state, blind, repeat, proposal_id, people ON frames BEGIN
    INSERT INTO tallies VALUES (
        old.recording_id, coalesce(old.split, ''), old.state, old.blind, old.repeat IS NOT NULL,
        -1, -(old.proposal_id IS NOT NULL), -old.people
    ) ON CONFLICT DO UPDATE SET
        frames = frames + excluded.frames, proposed = proposed + excluded.proposed, people = people + excluded.people;
    INSERT INTO tallies VALUES (
        new.recording_id, coalesce(new.split, ''), new.state, new.blind, new.repeat IS NOT NULL,
        1, (new.proposal_id IS NOT NULL), new.people
    ) ON CONFLICT DO UPDATE SET
        frames = frames + excluded.frames, proposed = proposed + excluded.proposed, people = people + excluded.people;
END;

-- The images that a frame had before its recording's tone changed, by which earlier exports still know it.
CREATE TABLE former_images (
    image TEXT NOT NULL,
    frame_id INTEGER NOT NULL REFERENCES frames,
    PRIMARY KEY (image, frame_id)
) WITHOUT ROWID;

CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT NOT NULL, sha256 TEXT NOT NULL UNIQUE, weights TEXT);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY,
    frame_id INTEGER NOT NULL REFERENCES frames,
    model_id INTEGER NOT NULL REFERENCES models,
    method TEXT NOT NULL,
    predictions BLOB NOT NULL,
    draft BLOB -- of a carried one: the same people, with the flags of the label that they came from
);

-- What a proposal's model finds in the frame's mirror image, mirrored back.
CREATE TABLE flips (proposal_id INTEGER PRIMARY KEY REFERENCES proposals, predictions BLOB NOT NULL);
CREATE TRIGGER frame_flipped AFTER INSERT ON flips BEGIN
    UPDATE frames SET changed = (SELECT max(changed) + 1 FROM frames)
    WHERE id = (SELECT frame_id FROM proposals WHERE id = new.proposal_id);
END;

CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    frame_id INTEGER NOT NULL REFERENCES frames,
    base TEXT,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    mode TEXT NOT NULL,
    created REAL NOT NULL,
    seconds REAL NOT NULL,
    note TEXT NOT NULL,
    proposal_id INTEGER REFERENCES proposals,
    outcome TEXT NOT NULL,
    state TEXT NOT NULL,
    poses INTEGER NOT NULL,
    drags INTEGER,
    untouched INTEGER,
    touched BLOB,
    people BLOB NOT NULL
);
CREATE INDEX revisions_by_frame ON revisions (frame_id);
CREATE INDEX conflicting_revisions ON revisions (frame_id) WHERE outcome = 'conflict';
CREATE INDEX blind_revisions ON revisions (frame_id, author) WHERE mode = 'blind';

CREATE TABLE predictions (
    model_id INTEGER NOT NULL REFERENCES models,
    frame_id INTEGER NOT NULL REFERENCES frames,
    predictions BLOB NOT NULL,
    UNIQUE (model_id, frame_id)
);
CREATE TRIGGER frame_predicted AFTER INSERT ON predictions BEGIN
    UPDATE frames SET changed = (SELECT max(changed) + 1 FROM frames) WHERE id = new.frame_id;
END;

CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model_id INTEGER NOT NULL UNIQUE REFERENCES models,
    report TEXT NOT NULL
);

CREATE TABLE runs (
    name TEXT NOT NULL UNIQUE,
    created REAL NOT NULL,
    record TEXT NOT NULL,
    model_id INTEGER REFERENCES models
);

CREATE TABLE run_frames (
    run TEXT NOT NULL REFERENCES runs (name),
    frame_id INTEGER NOT NULL REFERENCES frames,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    split TEXT NOT NULL,
    PRIMARY KEY (run, frame_id)
) WITHOUT ROWID;

CREATE TABLE queues (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, purpose TEXT NOT NULL);

CREATE TABLE queue_frames (
    queue_id INTEGER NOT NULL REFERENCES queues ON DELETE CASCADE,
    position INTEGER NOT NULL,
    frame_id INTEGER NOT NULL REFERENCES frames,
    queued_at_id INTEGER NOT NULL, -- the frame's accepted revision when it was queued, or 0
    PRIMARY KEY (queue_id, position),
    UNIQUE (queue_id, frame_id)
) WITHOUT ROWID;

CREATE TABLE leases (
    frame_id INTEGER PRIMARY KEY REFERENCES frames,
    holder TEXT NOT NULL,
    annotator TEXT NOT NULL,
    expires REAL NOT NULL
);

CREATE TABLE members (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE, owner INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    arguments TEXT NOT NULL,
    created REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'running',
    pid INTEGER,
    pid_created REAL,
    activity TEXT NOT NULL DEFAULT 'Starting',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT ''
);
