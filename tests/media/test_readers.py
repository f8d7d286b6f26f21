import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import thermdata
from thermdata.media import load_image
from thermdata.store import Project

NEW_READERS = '''
import numpy as np

from thermdata.media.reader import Decoded, Reader
from thermdata.media.readers.stills import StillReader, pixels_of


class CountsReader(Reader):
    """A new suffix."""

    suffixes = (".counts",)
    is_video = True

    def decode(self, every):
        frames = np.fromfile(self.path, np.uint16).reshape(-1, 16, 256)
        return (Decoded(frames[index], index, index / 10) for index in range(0, len(frames), every))


class TopHalfReader(StillReader):
    """Some of the files with a known suffix."""

    def accepts(self):
        return self.path.read_bytes().endswith(b"stacked")

    def picture(self, image):
        return Decoded(pixels_of(image)[: image.height // 2])
'''


def test_a_new_kind_of_file_is_one_new_module(tmp_path):
    package = shutil.copytree(Path(thermdata.__file__).parent, tmp_path / "thermdata")
    (package / "media/readers/another_camera.py").write_text(NEW_READERS)
    (footage := tmp_path / "footage").mkdir()
    ramps = np.array([np.tile(np.roll(np.arange(256), 20 * index), (16, 1)) for index in range(11)])
    (ramps + 7000).astype(np.uint16).tofile(footage / "walk.counts")
    for name, ramp, ending in (("plain.png", ramps[1], b""), ("stacked.png", ramps[2], b"stacked")):
        Image.fromarray(ramp.astype(np.uint8)).save(footage / name)
        (footage / name).write_bytes((footage / name).read_bytes() + ending)

    command = [sys.executable, "-m", "thermdata", "ingest", "footage", "--project", "project"]
    subprocess.run(command, cwd=tmp_path, check=True)

    project = Project.open(tmp_path / "project")
    frames = {(frame.source, frame.index): frame for frame in project.frames.find()}
    assert {key: (frame.timestamp, (frame.width, frame.height)) for key, frame in frames.items()} == {
        ("plain.png", 0): (None, (256, 16)),
        ("stacked.png", 0): (None, (256, 8)),
        **{("walk.counts", index): (index / 10, (256, 16)) for index in (0, 5, 10)},
    }
    assert np.array_equal(load_image(project.frames.path(frames["walk.counts", 5].image)), ramps[5])


def test_readers_import_their_slow_libraries_only_on_use():
    code = "import json, sys, thermdata.media; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"flyr", "imagecodecs", "pandas", "scipy", "tifffile"} & set(loaded)
