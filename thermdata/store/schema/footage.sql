-- Recordings, their files and their frames. An id is never given out twice, as browsers and runs remember them.
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    group_name TEXT NOT NULL,
    tone TEXT NOT NULL,
    every INTEGER NOT NULL,
    provisional INTEGER, -- the first of its frames that came with an ingest or import which hasn't finished
    first_name TEXT, -- the name that it was added under, once it has been renamed
    in_part INTEGER NOT NULL DEFAULT 0 -- whether only stretches of its video have been taken
);

-- An ingest has a row from its start to its end, so one that was cancelled or killed keeps it.
CREATE TABLE ingests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    arguments TEXT NOT NULL UNIQUE, -- JSON
    waiting TEXT NOT NULL -- JSON
);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    file TEXT NOT NULL,
    fingerprinted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sources_to_fingerprint ON sources (recording_id) WHERE NOT fingerprinted;
CREATE INDEX sources_by_recording ON sources (recording_id);
CREATE INDEX sources_by_hash ON sources (sha256);

-- The file is a source that has no frames.
CREATE TABLE colour_streams (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    offset REAL NOT NULL,
    mapping TEXT NOT NULL,
    rate REAL NOT NULL DEFAULT 1,
    fit TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position INTEGER NOT NULL, -- 0, 1, 2, … in the order of time
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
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
    -- These four name the frame's own revisions and proposals. As foreign keys, each would need an index.
    head_id INTEGER,
    accepted_id INTEGER,
    proposal_id INTEGER,
    carried_id INTEGER, -- what the editor offers in the proposal's place
    people INTEGER NOT NULL DEFAULT 0, -- in the accepted revision
    repeat TEXT, -- 'freeze' or 'duplicate' if it shows nothing that the frames before don't
    changed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX frames_in_order ON frames (recording_id, position);
CREATE INDEX frames_by_source ON frames (source_id, frame_index);
CREATE INDEX frames_by_state ON frames (state, recording_id, position);
CREATE INDEX frames_by_image ON frames (image);
CREATE INDEX frames_without_split ON frames (recording_id, position) WHERE split IS NULL;
CREATE INDEX frames_by_change ON frames (changed);
CREATE INDEX frames_by_activity ON frames (activity) WHERE activity IS NOT NULL;
CREATE INDEX frames_to_do ON frames (blind, recording_id, position) WHERE state IN ('unlabelled', 'draft');

-- Any update of a frame gives it the next `changed` number, so what is derived can catch up by reading only what is
-- new. The numbers of removed frames aren't given out again.
CREATE VIEW last_change AS SELECT max(
    (SELECT coalesce(max(changed), 0) FROM frames),
    (SELECT coalesce(max(value + 0), 0) FROM settings WHERE name = 'last change before a removal')
) AS changed;
CREATE TRIGGER frame_changed AFTER UPDATE ON frames WHEN new.changed = old.changed BEGIN
    UPDATE frames SET changed = (SELECT changed + 1 FROM last_change) WHERE id = new.id;
END;
CREATE TRIGGER recording_removed BEFORE DELETE ON recordings BEGIN
    REPLACE INTO settings SELECT 'last change before a removal', changed + 1 FROM last_change;
END;

-- How many frames there are of each kind, so that counting takes no longer in a large project.
CREATE TABLE tallies (
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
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
CREATE TRIGGER frame_retallied AFTER UPDATE OF recording_id, split, state, blind, repeat, proposal_id, people ON frames BEGIN
    INSERT INTO tallies VALUES (
        old.recording_id, coalesce(old.split, ''), old.state, old.blind, old.repeat IS NOT NULL,
        -1, -(old.proposal_id IS NOT NULL), -old.people
    ), (
        new.recording_id, coalesce(new.split, ''), new.state, new.blind, new.repeat IS NOT NULL,
        1, (new.proposal_id IS NOT NULL), new.people
    ) ON CONFLICT DO UPDATE SET
        frames = frames + excluded.frames, proposed = proposed + excluded.proposed, people = people + excluded.people;
END;

-- The images that a frame had before its recording's tone changed, by which earlier exports still know it.
CREATE TABLE former_images (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    image TEXT NOT NULL,
    PRIMARY KEY (frame_id, image)
) WITHOUT ROWID;

-- The fingerprints of a part of a recording; media/fingerprints.py has their layout.
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    matched INTEGER NOT NULL DEFAULT 0, -- whether it has been compared with the others
    stills INTEGER NOT NULL,
    first_index INTEGER NOT NULL,
    last_index INTEGER NOT NULL,
    balls BLOB NOT NULL,
    records BLOB NOT NULL
);
CREATE INDEX fingerprints_by_recording ON fingerprints (recording_id, matched);

-- Two frames of different recordings that show the same moment of the same footage. Each pair is entered both ways.
CREATE TABLE twins (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    twin_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    PRIMARY KEY (frame_id, twin_id)
) WITHOUT ROWID;
CREATE INDEX twins_by_twin ON twins (twin_id);
