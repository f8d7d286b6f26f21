"""The routes that the editor calls. They answer from the store, with no Streamlit rerun."""

import asyncio
import logging
import re
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from thermdata.media import Tone
from thermdata.store import Aid, Edit, JobState, Member, Mode, Origin, Outcome, Project, Provenance, Purpose, State
from thermdata.support.errors import ThermdataError
from thermdata.web import access, colour, filmstrip, history, messages, served, team, tracks
from thermdata.workflows.background import jobs
from thermdata.workflows.footage.sources import source_pixels
from thermdata.workflows.labelling import annotate
from thermdata.workflows.labelling.seams import join_at_seam
from thermdata.workflows.labelling.tracks import with_tracks
from thermdata.workflows.learning import automatic
from thermdata.workflows.learning.status import learning_status
from thermdata.workflows.proposing.model_worker import model_worker

ACTIVITIES = ("walking", "standing", "sitting")
NEIGHBOURS = 6
MAX_BODY = 4_000_000

_CARRY_PATIENCE_SECONDS = 5

Message = TypeVar("Message", bound=BaseModel)


def session(project: Project, who: messages.Who) -> dict[str, Any]:
    return {
        "project": project.id,
        "annotator": who.annotator,
        "signed_in": access.needs_sign_in(),
        "owner": _is_owner(who.annotator),
        "skeleton": messages.SKELETON,
        "limits": messages.LIMITS,
        "frames": len(project.frames),
        "activities": list(dict.fromkeys([*ACTIVITIES, *project.frames.activities()])),
        "queues": [messages.queue_json(q, project.queues.left(q, who.annotator)) for q in project.queues.all()],
    }


def frame(project: Project, look: messages.Look) -> dict[str, Any]:
    return _frame(project, look.id, look.annotator, blind=look.blind)


def timeline(project: Project, asked: messages.Since) -> dict[str, Any]:
    changed = project.frames.last_change()
    rows: list[Any] = project.frames.timeline(asked.id, asked.changed)
    own = annotate.hidden_states(
        project, [row[0] for row in rows if row[1] != State.EXCLUDED], annotator=asked.annotator
    )
    return {
        "changed": changed,
        "frames": [(row[0], own[row[0]], True, *row[3:]) if row[0] in own else row for row in rows],
    }


def claim(project: Project, asked: messages.Claim) -> dict[str, Any]:
    """An open editor's heartbeat: it renews its leases, gets more frames, and hears of changes to those that it has."""
    queue = project.queues[asked.queue]
    fresh, taken = project.queues.claim(
        queue, **asked.model_dump(include={"annotator", "holder", "keep", "after", "count"})
    )
    now = {one.id: one.changed for one in project.frames.each([*asked.seen, *asked.keep])}
    if queue.purpose is Purpose.LABEL and (upcoming := [*filter(now.__contains__, asked.keep), *fresh]):
        model_worker(project).prefetch(asked.holder, upcoming)
    stale = [i for i, changed in asked.seen.items() if i not in fresh and now.get(i, changed) != changed]
    return {
        "fresh": fresh,
        "frames": [_frame(project, i, asked.annotator, blind=queue.blind) for i in (*fresh, *stale)],
        "taken": taken,
        "removed": sorted({*asked.seen, *asked.keep} - now.keys()),
        "waiting": project.queues.waiting_among(queue, asked.annotator, asked.keep),
        "left": project.queues.left(queue, asked.annotator),
        "proposing": _proposing(project),
        **team.news(project, queue, asked),
    }


def learning(project: Project, who: messages.Who) -> dict[str, Any]:
    status = learning_status(project)
    return vars(status) | {"running": jobs.is_running(project, "learn"), "summary": str(status)}


def switch_learning(project: Project, sent: messages.Switch) -> None:
    if not _is_owner(sent.annotator):
        raise ThermdataError("Only an owner can turn learning on or off.")
    automatic.switch(project, sent.on)


def release(project: Project, asked: messages.Release) -> None:
    project.queues.release(asked.holder)


def save(project: Project, sent: messages.Save) -> dict[str, Any]:
    edit = Edit(
        **sent.model_dump(include={"key", "base", "action", "seconds", "note"}),
        frame_id=sent.frame,
        people=messages.to_people(sent.people),
        provenance=[person.provenance for person in sent.people],
        author=sent.annotator,
        mode=Mode.BLIND if sent.blind else Mode.EDITOR,
        proposal_id=None if sent.blind else sent.proposal,
    )
    with project.transaction():
        edit = edit if sent.track_change is None else project.tracks.rebased(edit, sent.track_change)
        revision = annotate.save(project, with_tracks(project, edit))
        joined = [made.description for made in join_at_seam(project, revision)]
    if revision.outcome is Outcome.APPLIED:
        model_worker(project).carry_from(sent.frame)
    if revision.outcome is not Outcome.CONFLICT:
        return {"outcome": revision.outcome} | ({"joined": joined} if joined else {})
    view = annotate.open_frame(project, sent.frame, annotator=sent.annotator, blind=sent.blind)
    return {"outcome": revision.outcome, "rival": annotate.standing(project, view, annotator=sent.annotator).author}


def person(project: Project, asked: messages.Search) -> dict[str, Any] | None:
    view = annotate.open_frame(project, asked.frame, annotator=asked.annotator, blind=asked.blind)
    if view.blind:
        raise ThermdataError("A blind frame is labelled without the model.")
    frame = view.frame
    place = np.clip(asked.place, 0, (frame.width, frame.height) * (len(asked.place) // 2))
    found, model_id = model_worker(project).find_person(frame.id, place.tolist(), messages.to_people(asked.others))
    project.blindness.note(frame.id, asked.annotator, [Aid(Origin.MODEL, model_id)])
    draft = found.as_draft(frame.width, frame.height)
    return next(iter(messages.people_json(draft, [Provenance(Origin.MODEL, model_id)] * len(draft))), None)


async def carried(request: Request) -> Response:
    """Answers once the frame's last save has reached the next frame's proposal."""
    if pending := model_worker(served.project()).carried(request.path_params["id"]):
        await asyncio.wait([asyncio.wrap_future(pending)], timeout=_CARRY_PATIENCE_SECONDS)
    return JSONResponse(None, headers={"Cache-Control": "no-store"})


def tag(project: Project, sent: messages.Tagging) -> None:
    project.frames.set_activity(project.frames[sent.first], project.frames[sent.last], sent.activity)


async def image(request: Request) -> Response:
    name = request.path_params["name"]
    path = served.project().frames.path(name)
    if not name.replace(".", "", 1).isalnum() or not path.is_file():
        return _error(404, "This project has no such image.")
    # With an encoding named, Streamlit doesn't gzip an image that is compressed already.
    headers = {"Cache-Control": "private, max-age=31536000, immutable", "Content-Encoding": "identity"}
    return FileResponse(path, headers=headers)


def raw(request: Request) -> Response:
    """32-bit floats: the values shown as black and as white, then each pixel's share of the way between them."""
    project = served.project()
    try:
        frame = project.frames[min(request.path_params["id"], sys.maxsize)]
        pixels, tone = source_pixels(project, frame), Tone.from_json(project.recordings[frame.recording_id].tone)
    except ThermdataError as error:
        return _error(404, _reason(error, access.visitor(request.cookies)))
    if pixels.dtype == np.uint8 or pixels.ndim != 2:
        return _error(404, "This frame has no raw values.")
    return Response(np.append(tone.window(pixels), tone.shares(pixels)).astype("<f4").tobytes())


async def export(request: Request) -> Response:
    visitor, folder = access.visitor(request.cookies), served.project().folder / "exports"
    downloads = (path for path in folder.glob("*") if path.suffix in (".zip", ".mp4", ".csv") and path.is_file())
    path = next((path for path in downloads if path.name == request.path_params["name"]), None)
    if not visitor or not visitor.owner:
        return _error(403, "Only an owner can download an export.")
    return FileResponse(path, filename=path.name) if path else _error(404, "This project has no such export.")


class _EditorFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade would leave browsers with a mix of versions
        return response


def _frame(project: Project, frame_id: int, annotator: str, *, blind: bool) -> dict[str, Any]:
    view = annotate.open_frame(project, frame_id, annotator=annotator, blind=blind)
    standing = annotate.standing(project, view, annotator=annotator)
    accepted, (findings, proposer) = standing.accepted, annotate.findings(project, view, annotator=annotator)
    return {
        **messages.view_json(view),
        **messages.standing_json(standing),
        "findings": [messages.finding_json(finding, accepted, proposer) for finding in findings] if accepted else [],
        "colour": colour.version(project, view.frame),
        "deep": Tone.from_json(project.recordings[view.frame.recording_id].tone).deep,
        "doubt": None if view.blind else project.labels.doubt(frame_id),
        "repeat": view.frame.repeat,
        "position": view.frame.position,
        "track_change": project.tracks.last_change(frame_id),
        "names": {track: project.tracks.name(view.frame.recording_id, track) for track in view.people.tracks.tolist()},
        "neighbours": project.frames.around(view.frame, NEIGHBOURS),
    }


def _is_owner(name: str) -> bool:
    return not access.needs_sign_in() or Member(name, owner=True) in served.own_project().members.all()


def _proposing(project: Project) -> str:
    for job in jobs.latest(project):
        if job.kind in ("propose", "sample") and job.state is JobState.RUNNING:
            return job.activity[:1].lower() + job.activity[1:] + (f", {job.done / job.total:.0%}" if job.total else "")
    return ""


def _endpoint(
    handler: Callable[[Project, Message], object], shape: type[Message]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        project, visitor = served.project(), access.visitor(request.cookies)
        assert visitor, "the guard lets nobody else through"
        try:
            if request.method == "POST":
                message = shape.model_validate_json(await _body(request))
            else:
                message = shape(**{"annotator": visitor.name, **request.query_params, **request.path_params})
            if getattr(message, "project", None) not in (None, project.id):
                return _error(409, "The server now shows another project.")
            if access.needs_sign_in():
                # A tab, or a change that waited in the browser, may date from before somebody else signed in.
                if handler is not session and getattr(message, "annotator", None) != visitor.name:
                    return _error(403, f"This browser is now signed in as {visitor.name}. Reload the page.")
                message = message.model_copy(update={"annotator": visitor.name})
            result = await run_in_threadpool(handler, project, message)
        except ValidationError as error:
            first = error.errors()[0]
            return _error(400, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")
        except OSError as error:  # Such as a full disk. The editor keeps the save, and tries again.
            return _error(500, _reason(error, visitor))
        except ThermdataError as error:
            return _error(400, _reason(error, visitor))
        return JSONResponse(result, headers={"Cache-Control": "no-store"})

    return endpoint


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > MAX_BODY:
            raise ThermdataError(f"The request is larger than {MAX_BODY // 10**6} MB.")
    return body


def _reason(error: Exception, visitor: Member | None) -> str:
    """Only owners are told of the server's files."""
    if (visitor and visitor.owner) or not (isinstance(error, OSError) or re.search(r"[/\\]", str(error))):
        return str(error)
    logging.getLogger(__name__).error("%s", error)
    return "Something is wrong on the server. Tell the project's owner, who finds the cause in the app's output."


def _error(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


ROUTES = [
    Route("/api/session", _endpoint(session, messages.Who)),
    Route("/api/frames/{id}", _endpoint(frame, messages.Look)),
    Route("/api/frames/{id}/history", _endpoint(history.page, history.Look)),
    Route("/api/frames/{id}/stretch", _endpoint(partial(filmstrip.stretch, frame_json=_frame), filmstrip.Stretch)),
    Route("/api/frames/{id}/stretch/images", _endpoint(filmstrip.images, filmstrip.Stretch)),
    Route("/api/fill", _endpoint(filmstrip.fill, filmstrip.Fill), methods=["POST"]),
    Route("/api/recordings/{id}/timeline", _endpoint(timeline, messages.Since)),
    Route("/api/claim", _endpoint(claim, messages.Claim), methods=["POST"]),
    Route("/api/release", _endpoint(release, messages.Release), methods=["POST"]),
    Route("/api/save", _endpoint(save, messages.Save), methods=["POST"]),
    Route("/api/person", _endpoint(person, messages.Search), methods=["POST"]),
    Route("/api/frames/{id:int}/carried", carried),
    Route("/api/activity", _endpoint(tag, messages.Tagging), methods=["POST"]),
    Route("/api/frames/{id}/lanes", _endpoint(tracks.lanes, messages.Look)),
    Route("/api/tracks/change", _endpoint(tracks.change, tracks.ChangeTrack), methods=["POST"]),
    Route("/api/tracks/undo", _endpoint(tracks.undo, tracks.UndoChange), methods=["POST"]),
    Route("/api/tracks/rename", _endpoint(tracks.rename, tracks.RenameTrack), methods=["POST"]),
    Route("/api/dismiss", _endpoint(team.dismiss, team.Dismiss), methods=["POST"]),
    Route("/api/learning", _endpoint(learning, messages.Who)),
    Route("/api/learning/switch", _endpoint(switch_learning, messages.Switch), methods=["POST"]),
    Route("/api/images/{name}", image),
    Route("/api/frames/{id:int}/raw", raw),
    *colour.ROUTES,
    Route("/api/exports/{name}", export),
    Mount("/editor", _EditorFiles(directory=Path(__file__).parent / "editor")),
]
