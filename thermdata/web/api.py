"""The routes that the editor calls. They answer from the store, with no Streamlit rerun."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from thermdata.errors import ThermdataError
from thermdata.store import Action, Edit, Origin, Project, State
from thermdata.web import access, messages, served
from thermdata.workflows import annotate

ACTIVITIES = ("walking", "standing", "sitting")
NEIGHBOURS = 6

Message = TypeVar("Message", bound=BaseModel)


class Who(BaseModel):
    annotator: messages.Word


class Look(Who):
    id: messages.Id
    blind: bool = False


def session(project: Project, who: Who) -> dict[str, Any]:
    return {
        "project": project.id,
        "annotator": who.annotator,
        "signed_in": access.needs_sign_in(),
        "skeleton": messages.SKELETON,
        "activities": list(dict.fromkeys([*ACTIVITIES, *project.frames.activities()])),
        "queues": [
            {"id": q.id, "name": q.name, "purpose": q.purpose, "left": project.queues.left(q, who.annotator)}
            for q in project.queues.all()
        ],
    }


def frame(project: Project, look: Look) -> dict[str, Any]:
    sheet = annotate.open_frame(project, look.id, annotator=look.annotator, blind=look.blind)
    revisions = annotate.history(project, sheet, annotator=look.annotator)
    returned = [r for r in revisions if r.action is Action.SEND_BACK and sheet.frame.state is State.SENT_BACK]
    return {
        **messages.sheet_json(sheet),
        "author": sheet.revision and sheet.revision.author,
        "edited_since_accepted": not sheet.blind and sheet.frame.accepted_id not in (None, sheet.frame.head_id),
        "sent_back": {"author": returned[-1].author, "note": returned[-1].note} if returned else None,
        "neighbours": project.frames.around(sheet.frame, NEIGHBOURS),
    }


def history(project: Project, look: Look) -> list[dict[str, Any]]:
    sheet = annotate.open_frame(project, look.id, annotator=look.annotator, blind=look.blind)
    return [messages.revision_json(r) for r in annotate.history(project, sheet, annotator=look.annotator)]


def timeline(project: Project, look: Look) -> list[tuple[int, str, bool, str | None]]:
    return project.frames.timeline(look.id)


def claim(project: Project, asked: messages.Claim) -> dict[str, Any]:
    queue = project.queues[asked.queue]
    fresh, taken = project.queues.claim(queue, **asked.model_dump(exclude={"project", "queue"}))
    looks = (Look(annotator=asked.annotator, id=frame_id, blind=queue.blind) for frame_id in fresh)
    return {
        "frames": [frame(project, look) for look in looks],
        "taken": taken,
        "left": project.queues.left(queue, asked.annotator),
    }


def release(project: Project, asked: messages.Release) -> None:
    project.queues.release(asked.holder)


def save(project: Project, sent: messages.Save) -> dict[str, Any]:
    edit = Edit(
        **sent.model_dump(include={"key", "base", "action", "seconds", "note"}),
        frame_id=sent.frame,
        people=messages.to_people(sent.people),
        author=sent.annotator,
        origin=Origin.BLIND if sent.blind else Origin.EDITOR,
        proposal_id=None if sent.blind else sent.proposal,
    )
    revision = annotate.save(project, edit)
    return {"outcome": revision.outcome, "state": revision.state}


def tag(project: Project, sent: messages.Tagging) -> None:
    project.frames.set_activity(project.frames[sent.first], project.frames[sent.last], sent.activity)


async def image(request: Request) -> Response:
    name = request.path_params["name"]
    path = served.project().frames.path(name)
    if not name.replace(".", "", 1).isalnum() or not path.is_file():
        return _error(404, "This project has no such image.")
    return FileResponse(path, headers={"Cache-Control": "private, max-age=31536000, immutable"})


def _endpoint(
    handler: Callable[[Project, Message], object], shape: type[Message]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        project, visitor = served.project(), access.visitor(request.cookies)
        assert visitor, "the guard lets nobody else through"
        try:
            if request.method == "POST":
                message = shape.model_validate_json(await request.body())
            else:
                message = shape(**{"annotator": visitor.name, **request.query_params, **request.path_params})
            if isinstance(message, messages.Change) and message.project != project.id:
                return _error(409, "The server now shows another project, so this change was not saved to it.")
            if access.needs_sign_in():
                message = message.model_copy(update={"annotator": visitor.name})
            result = await run_in_threadpool(handler, project, message)
        except ValidationError as error:
            first = error.errors()[0]
            return _error(400, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")
        except ThermdataError as error:
            return _error(400, str(error))
        return JSONResponse(result, headers={"Cache-Control": "no-store"})

    return endpoint


def _error(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


ROUTES = [
    Route("/api/session", _endpoint(session, Who)),
    Route("/api/frames/{id}", _endpoint(frame, Look)),
    Route("/api/frames/{id}/history", _endpoint(history, Look)),
    Route("/api/recordings/{id}/timeline", _endpoint(timeline, Look)),
    Route("/api/claim", _endpoint(claim, messages.Claim), methods=["POST"]),
    Route("/api/release", _endpoint(release, messages.Release), methods=["POST"]),
    Route("/api/save", _endpoint(save, messages.Save), methods=["POST"]),
    Route("/api/activity", _endpoint(tag, messages.Tagging), methods=["POST"]),
    Route("/api/images/{name}", image),
    Mount("/editor", StaticFiles(directory=Path(__file__).parent / "editor")),
]
