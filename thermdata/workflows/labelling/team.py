"""How the labelling is going."""

from dataclasses import astuple, dataclass

from thermdata.curate.agreement import Agreement, agreement
from thermdata.store import Project
from thermdata.store.pace import Work
from thermdata.support.words import figure
from thermdata.workflows.upkeep.status import status


@dataclass(frozen=True)
class Rates:
    annotator: str
    frames: int
    blind_frames: int
    reviewed: int
    frames_per_hour: float | None
    """Of active time in the editor."""
    drags_per_person: float | None
    untouched_share: float | None
    """Of the accepted frames that began from a proposal."""

    def as_text(self) -> dict[str, str]:
        """A row of the table of annotators."""
        return {
            "Annotator": self.annotator,
            "Frames": f"{self.frames:,}",
            "Blind": f"{self.blind_frames:,}",
            "Reviewed": f"{self.reviewed:,}",
            "Frames per hour": figure(self.frames_per_hour, ",.0f"),
            "Drags per person": figure(self.drags_per_person, ".1f"),
            "Accepted untouched": figure(self.untouched_share, ".0%"),
        }


@dataclass(frozen=True)
class TeamProgress:
    everyone: Rates
    annotators: list[Rates]
    frames_left: int
    hours_left: float | None
    """For one annotator at the team's pace."""
    agreement: Agreement | None
    days: list[tuple[str, str, int]]
    """Each day, annotator, and the frames that they accepted on it."""


def team_progress(project: Project) -> TeamProgress:
    work = project.pace.by_author()
    sums = [sum(column) for column in zip(*(astuple(one)[1:] for one in work), strict=True)]
    everyone = _rates(Work("Everyone", *sums))
    left = status(project).to_do
    return TeamProgress(
        everyone=everyone,
        annotators=[_rates(one) for one in work],
        frames_left=left,
        hours_left=_ratio(left, everyone.frames_per_hour or 0),
        agreement=agreement(project.labels.accepted_blind()),
        days=project.pace.by_day(),
    )


def _rates(work: Work) -> Rates:
    return Rates(
        annotator=work.author,
        frames=work.frames,
        blind_frames=work.blind_frames,
        reviewed=work.reviewed,
        frames_per_hour=_ratio(work.frames, work.seconds / 3600),
        drags_per_person=_ratio(work.drags, work.assisted_people),
        untouched_share=_ratio(work.untouched_frames, work.assisted_frames),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
