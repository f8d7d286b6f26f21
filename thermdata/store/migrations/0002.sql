ALTER TABLE frames ADD COLUMN repeat TEXT; -- 'freeze' or 'duplicate' if it shows nothing that the frames before don't

-- The images that a frame had before its recording's tone changed, by which earlier exports still know it.
CREATE TABLE former_images (
    image TEXT NOT NULL,
    frame_id INTEGER NOT NULL REFERENCES frames,
    PRIMARY KEY (image, frame_id)
) WITHOUT ROWID;
