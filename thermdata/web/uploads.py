"""Uploaded files, put where a job can read them."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from streamlit.runtime.uploaded_file_manager import UploadedFile

from thermdata.store import Project
from thermdata.workflows.footage.leftovers import new_upload_folder


def save(project: Project, uploads: Sequence[UploadedFile]) -> Path:
    """Into a new folder, which the job removes when it is given its name as `uploads`."""
    folder = new_upload_folder(project)
    for upload in uploads:
        # Stills are named after their folder, and two uploads may have one name.
        places = (folder / f"Upload {n + 1}".removesuffix(" 1") for n in range(len(uploads)))
        name = PureWindowsPath(upload.name).name.lstrip(".") or "upload"
        place = next(place for place in places if not (place / name).exists())
        place.mkdir(exist_ok=True)
        (place / name).write_bytes(upload.getbuffer())
    return folder
