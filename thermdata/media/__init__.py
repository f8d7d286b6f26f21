"""Camera files to frames."""

from thermdata.media.footage import Footage, find_footage
from thermdata.media.pictures import (
    Picture,
    choose_tone,
    count_pictures,
    image_size,
    load_image,
    read_frames,
    read_pictures,
    suits,
)
from thermdata.media.report import Report
from thermdata.media.tone import Tone
