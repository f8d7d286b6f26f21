"""Pictures of the slices that a model is weakest on, and a closer look at one."""

import streamlit as st

from thermdata.curate.failures import EVERYONE, ScoredPerson, SliceFigures
from thermdata.curate.scores import Basis, score_frame
from thermdata.pose import Predictions
from thermdata.pose.oks import UNMATCHED
from thermdata.store import JobState, Model, Project
from thermdata.support.words import count, figure
from thermdata.web import job_panel
from thermdata.web.charts import joint_chart
from thermdata.web.gallery import ACROSS, LEGEND, Tile, cards, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import first_do, go, go_button, notice, showing_errors
from thermdata.workflows.scoring.failures import Failures, failures, queue_slice


def show(project: Project) -> None:
    models = {model.name: model for model in map(project.models.__getitem__, project.scores.reports())}
    if not models:
        first_do("Score a model against the labels, and its failures appear here.", "Score a model", "score")
        return
    top = st.container(horizontal=True, vertical_alignment="bottom")
    model = models[top.selectbox("Model", models, key="model", bind="query-params", width=240)]
    with showing_errors():
        if not (found := summary(project, failures, model=model.name)):
            return
        by_name = {one.name: one for one in found.slices}
        about = "A kind of person, such as those who lie or are partly hidden."
        name = top.selectbox(
            "Slice", by_name, None, key="slice", bind="query-params", placeholder="The weakest", help=about, width=240
        )
        with top:
            go_button("Browse them in FiftyOne", "browse", primary=True, model=model.name, slice=name or EVERYONE)
            if name and name != EVERYONE and st.button("Label more like these", disabled=name not in found.unlabelled):
                go("annotate", queue=queue_slice(project, name).id)
        job_panel.show_unless_done(project, "folds")
        if (scoring := job_panel.last_job(project, "score")) and scoring.state is JobState.RUNNING:
            job_panel.follow(project, scoring)
        if name:
            _slice(project, model, by_name[name], found.slices[0])
        else:
            _weakest(project, model, found)
        _caveats(project, model, found)
        if not name:
            _table(found)


def _weakest(project: Project, model: Model, found: Failures) -> None:
    """A card for each weak slice, and as many of the next lowest as fill the row. No person is shown twice."""
    everyone, *others = (one for one in found.slices if one.people)
    weak = [one for one in others if one.weak]
    shown = weak + [one for one in others if not one.weak][: -len(weak) % ACROSS if weak else ACROSS]
    verdict = f"Weak on {count(len(weak), 'slice')}" if weak else "No slice is clearly weak; these are the lowest"
    st.html(f"<p class='legend'><b>{verdict}.</b> Everyone: {_figures(everyone)}. {LEGEND}</p>")
    used: list[ScoredPerson] = []
    for one, card in cards(shown or [everyone]):
        candidates = [*one.worst_found, *one.some_missed]
        used.append(next((person for person in candidates if person not in used), candidates[0]))
        title = one.name.capitalize() + " · weak" * one.weak + " · rare in training" * (one.weak and one.rare)
        with card:
            gallery(project, [_tile(project, model, used[-1], title, _figures(one))], model.id)
            st.button("Look closer", f"look at {one.name}", on_click=_choose, args=(one.name,))


def _choose(name: str | None) -> None:
    st.session_state["slice"] = name


def _slice(project: Project, model: Model, chosen: SliceFigures, everyone: SliceFigures) -> None:
    if not chosen.people:
        notice("The model trained on all of these people, so they say nothing fair about it.")
        return
    others = "" if chosen is everyone else f" Everyone: OKS {figure(everyone.oks)}."
    st.html(f"<p class='legend'><b>{_figures(chosen)}.</b>{others} {LEGEND}</p>")
    missed = chosen.some_missed[: ACROSS if chosen.worst_found else None]
    people = [*chosen.worst_found[: 2 * ACROSS if missed else None], *missed]
    gallery(project, [_tile(project, model, person) for person in people], model.id)
    st.button("Back to the weakest slices", on_click=_choose, args=(None,))
    st.subheader("By joint")
    joint_chart(chosen.joints, chosen.joint_counts)


def _figures(one: SliceFigures) -> str:
    return f"OKS {figure(one.oks)} on {count(one.people, 'person', 'people')}" + f", {one.missed:,} missed" * bool(
        one.missed
    )


def _tile(project: Project, model: Model, person: ScoredPerson, title: str = "", text: str = "") -> Tile:
    """A close-up of one person's label, and of the prediction that was matched with it."""
    frame = project.frames[person.frame_id]
    label = project.labels[person.revision_id].people
    score = score_frame(label, project.scores.predictions(model.id, frame.id) or Predictions.of())
    partner, worst = int(score.partners[person.row]), score.person_worst_joints[person.row]
    found = partner != UNMATCHED
    own = f"OKS {figure(person.oks)}, worst at the {str(worst).replace('_', ' ')}" if found else "Missed by the model"
    predicted = score.predictions[[partner]] if found else None
    return Tile(frame, title or own, label[[person.row]], predicted, label.boxes[person.row], text)


def _caveats(project: Project, model: Model, found: Failures) -> None:
    if not found.notes:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        notice("\n".join(found.notes), "caution")
        behind = model.weights and not model.imported and project.scores.unscored(model.id)
        if behind and st.button("Score those too", disabled=job_panel.is_running(project, "score")):
            job_panel.start(project, "score", weights=model.weights, split="all")
        if Basis.TRAINED_ON in found.slices[0].by_basis:
            fairly = "Trains this run 3 more times, each without some recordings, to judge those fairly."
            if st.button("Score out of fold", help=fairly, disabled=job_panel.is_running(project, "folds")):
                job_panel.start(project, "folds", name=model.name)


def _table(found: Failures) -> None:
    st.subheader("All slices")
    st.dataframe(found.as_text(), height="content")
    st.caption(
        "Weak: more than 0.05 below everyone, on 5 people or more. Rare: under 15% of the train split's people. "
        "Frames to label: the train split's unlabelled ones, by their proposals."
    )
