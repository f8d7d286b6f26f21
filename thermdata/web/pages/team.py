"""The team's progress, queues and agreement."""

from collections import defaultdict

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from thermdata.curate.agreement import Agreement, agreement
from thermdata.store import Frame, Member, Project, Purpose
from thermdata.store.returns import KEPT_DAYS
from thermdata.support.words import count, duration, figure, frame_name
from thermdata.web import access, served
from thermdata.web.charts import daily_chart, joint_chart
from thermdata.web.summaries import summary
from thermdata.web.widgets import frame_table, go_button, heading, metrics, no_frames, notice, open_tab, showing_errors
from thermdata.workflows.labelling import queues, sharing
from thermdata.workflows.labelling.team import TeamProgress, team_progress

_PURPOSES = {
    Purpose.LABEL: "Correct",
    Purpose.REVIEW: "Review",
    Purpose.BLIND: "Label blind",
    Purpose.CALIBRATE: "Everyone labels blind",
}


def show() -> None:
    project, visitor = served.project(), st.session_state["visitor"]
    heading("Team", "How fast the labelling goes, what is waiting, and how well the annotators agree.")
    match open_tab(["Progress", "Queues", "Agreement", *["Sign-in links"] * visitor.owner]):
        case "Sign-in links":
            _links(served.own_project(), visitor)
        case _ if not len(project.frames):
            no_frames("There are no frames to label yet.")
        case "Progress":
            if progress := summary(project, team_progress):
                _progress(project, progress)
        case "Queues":
            _queues(project, visitor)
        case "Agreement":
            _agreement(project, agreement(project.labels.accepted_blind()), visitor)


def _progress(project: Project, progress: TeamProgress) -> None:
    overall = progress.everyone.as_text()
    left = duration(progress.hours_left * 3600) if progress.hours_left is not None else "–"
    meanings = {
        "Frames per hour": "Of active time in the editor, for one annotator.",
        "Drags per person": "Joints that the proposal had at a KS below 0.85.",
        "Accepted untouched": "Of the frames that began from a proposal.",
        "Time left": "For one annotator at the team's pace.",
    }
    rates = {name: overall[name] for name in meanings if name in overall}
    metrics(rates | {"Frames left": f"{progress.frames_left:,}", "Time left": left}, meanings)
    if not progress.annotators:
        notice("These figures appear once somebody has accepted a frame in the editor.")
        return
    st.dataframe([rates.as_text() for rates in progress.annotators])
    if len({day for day, _, _ in progress.days}) > 1:
        daily_chart(progress.days)
    if conflicts := project.labels.conflicts():
        st.subheader("Frames with two versions")
        st.caption("Both are kept. Open the frame's history to restore the other one, or accept the frame as it is.")
        frame_table([{"Frame": revision.frame_id, "Version set aside": revision.author} for revision in conflicts])


def _queues(project: Project, visitor: Member) -> None:
    st.caption("Annotators who open the same queue are handed different frames, in stretches where it runs in order.")
    for queue in project.queues.all():
        if queue.id.startswith("recording-"):
            continue
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(queue.name, width="stretch")
            st.caption(_PURPOSES[queue.purpose], width=170)
            st.text(f"{project.queues.left(queue, visitor.name):,} left", width=90)
            if queue.stored_id and visitor.owner and st.button("Remove", key=f"remove {queue.id}", type="tertiary"):
                project.queues.remove(queue)
                st.rerun()
            go_button("Open", "annotate", queue=queue.id)
    st.caption("Each recording is a queue too: choose it in the editor.")
    _sent_back(project, visitor)
    if visitor.owner:
        _new_queue(project)


def _sent_back(project: Project, visitor: Member) -> None:
    waiting = defaultdict(list)
    for one in project.returns.all():
        waiting[one.author if one.kept else None].append(one)
    if not waiting:
        return
    st.subheader("Sent back")
    st.caption(f"A frame waits for its author for {KEPT_DAYS} days, or until their link is revoked.")
    for author, returns in waiting.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(f"For {author or 'anybody'}", width="stretch")
            st.text(count(len(returns), "frame"), width=90)
            if author and (visitor.owner or visitor.name == author):
                st.button("Hand to anybody", key=f"hand {author}", on_click=project.returns.hand_over, args=(returns,))


def _new_queue(project: Project) -> None:
    st.subheader("Queue selected frames")
    st.caption("To queue any FiftyOne view or selection, use “Send to a queue” in FiftyOne.")
    recordings = {recording.name: recording.id for recording in project.recordings.all()}
    with st.container(border=True):
        columns = st.columns([3, 3, 3, 2])
        name = columns[0].selectbox("Recording", recordings, key="recording", bind="query-params")
        frames = _stretch(list(project.frames.find(recording_id=recordings[name])), columns[1], columns[2])
        step = columns[3].number_input("Take one in", 1, value=1, key="step", bind="query-params")
        left, right = st.columns([6, 5])
        title = left.text_input("Name", "Selected frames", key="name", bind="query-params")
        purpose = right.selectbox(
            "To", _PURPOSES, format_func=_PURPOSES.__getitem__, key="purpose", bind="query-params"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            adding = st.button("Add the queue", disabled=not (frames := frames[::step]))
            span = f": {frame_name(frames[0])} to {frame_name(frames[-1])}" if frames else ""
            st.text(f"{count(len(frames), 'frame')}{span}")
    if adding:
        with showing_errors():
            queues.queue_frames(project, title, [frame.id for frame in frames], purpose=purpose)
            st.rerun()


def _stretch(frames: list[Frame], left: DeltaGenerator, right: DeltaGenerator) -> list[Frame]:
    """The frames between two that are chosen as the editor names them: by number in a video, and stills by file."""
    if len({frame.source for frame in frames}) > 1:
        places = {frame_name(frame): place for place, frame in enumerate(frames)}
        first = places[left.selectbox("From", places, key="first", bind="query-params")]
        last = places[right.selectbox("Up to", places, len(places) - 1, key="last", bind="query-params")]
        return frames[first : last + 1]
    start = left.number_input(
        "From frame", 0, value=0, help="The number in the editor's title.", key="from", bind="query-params"
    )
    end = right.number_input("To frame", 0, value=None, placeholder="the last", key="to", bind="query-params")
    return [frame for frame in frames if start <= frame.index and (end is None or frame.index <= end)]


def _agreement(project: Project, agreed: Agreement | None, visitor: Member) -> None:
    st.text(
        "In a calibration batch, annotators label the same frames with proposals and each other's labels hidden. "
        "Their OKS against one another is the ceiling for any model. Until the batch is removed, its frames' labels "
        "are shown only to those who have labelled them."
    )
    if agreed:
        figures = {
            "Agreement, OKS": figure(agreed.oks),
            "Body OKS": figure(agreed.body_oks),
            "Frames labelled twice": f"{agreed.frames:,}",
            "People only one saw": f"{agreed.unmatched:,}",
        }
        metrics(figures, {"People only one saw": "Each counts as 0, as a person whom a model misses does."})
        joint_chart(agreed.joints, agreed.joint_counts)
        st.text(f"Between {', '.join(agreed.annotators)}.")
    else:
        notice("No frame has been labelled blind by two annotators yet.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if batches := [queue for queue in project.queues.all() if queue.purpose is Purpose.CALIBRATE]:
            go_button("Label the latest batch", "annotate", primary=True, queue=batches[-1].id)
            if visitor.owner:
                done = "For when everyone has labelled it. Its labels and the agreement stay."
                st.button("Remove the batch", help=done, on_click=project.queues.remove, args=(batches[-1],))
        elif visitor.owner:
            size = st.number_input("Frames", 1, value=20, width=160, key="frames", bind="query-params")
            if st.button("Add a calibration batch"):
                with showing_errors():
                    queues.calibration_batch(project, size)
                    st.rerun()


def _links(project: Project, visitor: Member) -> None:
    if not access.needs_sign_in():
        st.text("The app answers on this computer only. To let others label from theirs, start it with:")
        st.code("thermdata app --host 0.0.0.0", language=None)
        st.text("Everyone then signs in with a personal link, which you make and revoke here.")
        return
    with st.form("invite", clear_on_submit=True), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Annotator's name")
        inviting = st.form_submit_button("Make a link")
    made = st.container()
    if inviting:
        with made:
            _invite(project, name)
    st.caption(count(len(project.members.all()), "link"))
    for member in project.members.all():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(member.name, width="stretch")
            st.caption("Owner" if member.owner else "Annotator", width=120)
            ending = "Their present link stops working."
            if st.button("New link", key=f"renew {member.name}", help=ending, disabled=member == visitor):
                with made:
                    _invite(project, member.name, owner=member.owner, replace=True)
            if st.button("Revoke", key=f"revoke {member.name}", disabled=member == visitor):
                project.members.revoke(member.name)
                st.rerun()


def _invite(project: Project, name: str, *, owner: bool = False, replace: bool = False) -> None:
    with showing_errors():
        st.code(sharing.invite(project, name, owner=owner, replace=replace, url=access.own_url()), language=None)
        st.caption("Copy it now: it isn't stored. Whoever has it can see and label the frames.")
