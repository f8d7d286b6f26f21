"""Camera files to frames."""

from thermdata.media.footage import Footage, find_footage
from thermdata.media.pictures import Picture, choose_tone, count_pictures, image_size, load_image, read_pictures
from thermdata.media.tone import Tone
