"""The route that gives the editor a frame's colour picture. Whoever may open the editor may see it."""

import hashlib
import sys

import cv2
import numpy as np
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from thermdata.propose.views import rgb
from thermdata.store import Frame, Project
from thermdata.support.errors import ThermdataError
from thermdata.web import served
from thermdata.workflows.proposing.colour import colour_pictures


def version(project: Project, frame: Frame) -> str | None:
    """What changes with the pairing of a frame's recording; None if it has none."""
    stream = project.colour.of(frame.recording_id)
    return hashlib.sha256(repr(stream).encode()).hexdigest()[:16] if stream else None


def picture(request: Request) -> Response:
    """Laid over the thermal frame, at that one's aspect; outside the colour camera's view it is flat grey."""
    project = served.project()
    try:
        frame = project.frames[min(request.path_params["id"], sys.maxsize)]
        stream = project.colour.of(frame.recording_id)
        shown = stream and next(colour_pictures(stream, [frame]))
    except ThermdataError:
        shown = None
    if not shown:
        return JSONResponse({"error": "This frame has no colour picture."}, 404)
    _, data = cv2.imencode(".jpg", np.ascontiguousarray(rgb(shown.image)[..., ::-1]), [cv2.IMWRITE_JPEG_QUALITY, 90])
    # Faces show in it, so no browser keeps it on disk.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    return Response(data.tobytes(), media_type="image/jpeg", headers=headers)


ROUTES = [Route("/api/frames/{id:int}/colour", picture)]
