-- People in labels and proposals carry their track's number.
CREATE TABLE tracks (
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    number INTEGER NOT NULL,
    name TEXT,
    PRIMARY KEY (recording_id, number)
) WITHOUT ROWID;

CREATE TABLE track_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    author TEXT NOT NULL,
    created REAL NOT NULL,
    change TEXT NOT NULL, -- JSON
    description TEXT NOT NULL,
    theirs INTEGER NOT NULL DEFAULT 0, -- frames that others had labelled or open
    blind INTEGER NOT NULL DEFAULT 0, -- frames that were left alone, as blind
    undone INTEGER NOT NULL DEFAULT 0
);

-- What a change did to each frame, as JSON objects of the frame's columns.
CREATE TABLE changed_frames (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    change_id INTEGER NOT NULL REFERENCES track_changes ON DELETE CASCADE,
    earlier TEXT NOT NULL,
    later TEXT NOT NULL,
    deleted_box TEXT, -- JSON. No later proposal brings this person back.
    PRIMARY KEY (frame_id, change_id)
) WITHOUT ROWID;
CREATE INDEX frames_by_track_change ON changed_frames (change_id);
