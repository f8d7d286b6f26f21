-- Models, and what they say of frames.
CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT NOT NULL, sha256 TEXT NOT NULL UNIQUE, weights TEXT);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    model_id INTEGER NOT NULL REFERENCES models,
    method TEXT NOT NULL,
    predictions BLOB NOT NULL,
    draft BLOB -- of a carried one: the same people, with the flags of the label that they came from
);
CREATE INDEX proposals_by_frame ON proposals (frame_id);

-- What a proposal's model finds in the frame's mirror image, mirrored back.
CREATE TABLE flips (proposal_id INTEGER PRIMARY KEY REFERENCES proposals ON DELETE CASCADE, predictions BLOB NOT NULL);
CREATE TRIGGER frame_flipped AFTER INSERT ON flips BEGIN
    UPDATE frames SET changed = changed WHERE id = (SELECT frame_id FROM proposals WHERE id = new.proposal_id);
END;

CREATE TABLE predictions (
    model_id INTEGER NOT NULL REFERENCES models,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    predictions BLOB NOT NULL,
    UNIQUE (frame_id, model_id)
);
CREATE TRIGGER frame_predicted AFTER INSERT ON predictions BEGIN
    UPDATE frames SET changed = changed WHERE id = new.frame_id;
END;
