-- Training runs and score reports.
CREATE TABLE runs (
    name TEXT NOT NULL UNIQUE,
    created REAL NOT NULL,
    record TEXT NOT NULL,
    model_id INTEGER REFERENCES models
);
-- A row outlives its frame. By the source's hash and the index, footage that is ingested again is still known.
CREATE TABLE run_frames (
    run TEXT NOT NULL REFERENCES runs (name),
    frame_id INTEGER NOT NULL,
    revision_id INTEGER NOT NULL, -- 0 for a frame that the run pseudo-labelled
    split TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    frame_index INTEGER NOT NULL,
    former_group TEXT, -- of its recording, once that has been removed
    PRIMARY KEY (run, frame_id)
) WITHOUT ROWID;
CREATE TRIGGER trained_recording_removed BEFORE DELETE ON recordings BEGIN
    UPDATE run_frames SET former_group = old.group_name
    WHERE sha256 IN (SELECT sha256 FROM sources WHERE recording_id = old.id);
END;

CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model_id INTEGER NOT NULL UNIQUE REFERENCES models,
    report TEXT NOT NULL
);
