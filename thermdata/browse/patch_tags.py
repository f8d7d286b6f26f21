"""Passes a patch's tags on to its frame. FiftyOne keeps them in its copy of the patches, which is often replaced."""

from bson import json_util
from fiftyone.server.tags import get_tag_view
from fiftyone.server.utils import change_sample_tags
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import Message, Receive


async def tag_frames_of_patches(request: Request) -> Receive:
    """Act on the App's request to tag. Returns the means to read that request again."""
    body = await request.body()
    asked = json_util.loads(body)
    if not asked.get("target_labels"):
        where = asked["dataset"], asked.get("view"), asked.get("filters"), asked.get("extended")
        view = await get_tag_view(*where, sample_ids=asked.get("sample_ids"))
        if view._is_patches:
            frames = view._root_dataset.select(await run_in_threadpool(view.distinct, "sample_id"))
            await run_in_threadpool(change_sample_tags, frames, asked.get("changes", {}))
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive
