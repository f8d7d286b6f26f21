import threading
from pathlib import Path

import psutil
import pytest

from thermdata.support import files


@pytest.fixture
def history(tmp_path, monkeypatch):
    """A file that, as on Windows, can't be replaced while it is open."""
    replace = Path.replace

    def as_on_windows(source, target):
        if str(target) in [one.path for one in psutil.Process().open_files()]:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    (tmp_path / "history.json").write_text("old")
    return tmp_path.resolve() / "history.json"


def test_a_replacement_waits_for_a_reader(history):
    reader = history.open()
    with files.replacing(history, durable=False) as partial:
        partial.write_text("new")
        threading.Timer(0.05, reader.close).start()
    assert history.read_text() == "new"


def test_a_file_that_stays_open_is_named_and_kept(history, monkeypatch):
    monkeypatch.setattr(files, "_PAUSES", [0])
    with history.open(), pytest.raises(PermissionError, match=r"history\.json can't be replaced: another program"):
        files.keep(b"new", history)
    assert [(path.name, path.read_text()) for path in history.parent.iterdir()] == [("history.json", "old")]
