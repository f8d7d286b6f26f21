"""The record that an export keeps with each image: the origins of its people, and where the image is from."""

from typing import Any, NamedTuple

from thermdata.formats.labels import LabelledImage, Notes
from thermdata.formats.origins import IMPORTED, Origins, PersonOrigin
from thermdata.formats.text import MALFORMED
from thermdata.pose import People

RECORD = "thermdata"
"""What the field, tag or file that holds it is called."""


class Record(NamedTuple):
    origins: Origins | None = None
    stem: str | None = None
    """What the export called the image. This and the rest are kept for the formats that have no field for them."""
    source: str | None = None
    frame_index: int | None = None
    group: str | None = None


def write_record(image: LabelledImage, written: People, stem: str | None = None) -> dict[str, Any]:
    """With `stem`, it says where the image is from too."""
    origins = image.origins
    if origins is None or len(origins.people) != len(written):
        imported = Origins((PersonOrigin(IMPORTED),) * len(written), ((IMPORTED, None),))
        origins = Origins.of_proposal(len(written), {}) if image.people is None else imported
    record = origins.to_json(written)
    if stem is not None:
        record |= {"stem": stem, "source": image.source, "frame_index": image.frame_index, "group": image.group}
    return record


def read_record(record: Any, where: str, notes: Notes) -> Record:
    """An empty one for an image that has none."""
    if record is None:
        return Record()
    try:
        stem, source, index, group = map(record.get, Record._fields[1:])
        if not all(isinstance(text, str | None) for text in (stem, source, group)):
            raise TypeError
        if index is not None and not 0 <= (index := int(index)) < 2**63:
            raise ValueError
        return Record(Origins.from_json(record), stem, source, index, group)
    except MALFORMED:
        notes.add("The record of where a label came from is damaged, so the label counts as imported", where)
        return Record()
