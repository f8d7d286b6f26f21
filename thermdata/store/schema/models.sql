-- Models, and what they say of frames.
CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL UNIQUE,
    weights TEXT,
    labelling INTEGER NOT NULL DEFAULT 0,
    imported INTEGER NOT NULL DEFAULT 0
);

-- What a model that ran elsewhere found. Unlike `predictions`, these can't be made again. No row means "not run".
CREATE TABLE imported_predictions (
    model_id INTEGER NOT NULL REFERENCES models,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    image TEXT NOT NULL, -- the frame's at the time
    predictions BLOB, -- NULL where the files had no entry, which was taken to mean nobody
    UNIQUE (frame_id, model_id)
);

-- What each export held, in its order, so that results which name its images by id find their frames.
CREATE TABLE exports (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, images BLOB NOT NULL);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    model_id INTEGER NOT NULL REFERENCES models,
    method TEXT NOT NULL,
    imgsz INTEGER, -- these two only where the user chose them
    min_score REAL,
    predictions BLOB NOT NULL,
    hidden BLOB, -- which of their joints are estimated to be occluded, if any are
    draft BLOB -- of a carried one: the same people, with the flags of the label that they came from
);
CREATE INDEX proposals_by_frame ON proposals (frame_id);
CREATE INDEX outdated_proposals ON proposals (frame_id) WHERE method = 'outdated';

-- What a proposal's model finds in the frame's mirror image, mirrored back.
CREATE TABLE flips (proposal_id INTEGER PRIMARY KEY REFERENCES proposals ON DELETE CASCADE, predictions BLOB NOT NULL);
CREATE TRIGGER frame_flipped AFTER INSERT ON flips BEGIN
    UPDATE frames SET changed = changed WHERE id = (SELECT frame_id FROM proposals WHERE id = new.proposal_id);
END;

CREATE TABLE predictions (
    model_id INTEGER NOT NULL REFERENCES models,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    predictions BLOB NOT NULL,
    rounded INTEGER NOT NULL DEFAULT 1, -- 1 for those that format 1 left, which may have been made in bfloat16
    UNIQUE (frame_id, model_id)
);
CREATE TRIGGER frame_predicted AFTER INSERT ON predictions BEGIN
    UPDATE frames SET changed = changed WHERE id = new.frame_id;
END;

-- Each time that the project has tried to learn, and how far its footage and labels had come by then.
CREATE TABLE learning_rounds (
    id INTEGER PRIMARY KEY,
    adopted TEXT, -- the adopted proposer at the time
    footage TEXT NOT NULL, -- a digest of the recordings, their tones, their lengths and what is not a person in them
    last_revision INTEGER NOT NULL,
    start_id INTEGER REFERENCES models, -- this and the rest are set if a new labelling model took over
    model_id INTEGER REFERENCES models,
    labels INTEGER NOT NULL DEFAULT 0,
    unlabelled INTEGER NOT NULL DEFAULT 0,
    hidden TEXT -- JSON: the coefficients that estimate hidden joints as this project flags them
);

-- The labels that labelling models have learnt from.
CREATE TABLE learnt_labels (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    first_model_id INTEGER NOT NULL REFERENCES models, -- every later labelling model counts as having learnt it too
    revision_id INTEGER, -- what the current one has learnt, if anything
    image TEXT NOT NULL
);
CREATE VIEW learnt_by AS
    SELECT m.id AS model_id, frame_id FROM learnt_labels JOIN models m ON m.labelling AND m.id >= first_model_id;

-- What the labelling model's teacher found, kept because it is slow to find.
CREATE TABLE teacher_predictions (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    model_id INTEGER NOT NULL REFERENCES models,
    image TEXT NOT NULL,
    learnt INTEGER NOT NULL DEFAULT 0, -- once the current labelling model has: the recording's length by then
    rejections INTEGER NOT NULL DEFAULT 0, -- and how often "not a person" had been said of it, or undone
    predictions BLOB NOT NULL
);
