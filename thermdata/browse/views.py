"""The saved views, and what an address asks the App to show. Importing this module doesn't import FiftyOne."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self
from urllib.parse import urlencode


@dataclass(frozen=True)
class View:
    name: str
    description: str
    where: dict[str, str | bool] = field(default_factory=dict, hash=False)
    """Keeps the frames in which somebody has these values, and draws only those people's boxes."""
    among: tuple[str, ...] = ("label_boxes", "proposal_boxes")
    """The fields in which to look for them."""
    by: str | None = "oks"
    """The frame field to sort by, if not time. Frames without it come last, or are left out if `where` is empty."""
    highest_first: bool = False
    below: float | None = None
    """Leaves out the frames whose `by` isn't under this."""
    patches: bool = False
    """Shows each labelled person apart, sorted by their own `by`."""

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")


ALL_FRAMES = View("All frames", "Every frame, recording by recording, in the order of time.", by=None)
WORST_OKS = View("Worst OKS", "Scored frames, the lowest OKS first.")
VIEWS = (
    ALL_FRAMES,
    WORST_OKS,
    View("Worst joint", "Scored frames, the one with the furthest-off joint first.", by="worst_joint_ks"),
    View("People", "Each labelled person apart, the lowest OKS first.", patches=True),
    View("Occluded", "People with a hidden joint, or behind somebody else.", {"occluded": True}),
    View("Rotated", "People who are turned from the camera, leaning or lying.", {"rotated": True}),
    View("Side-on", "People seen from the side.", {"facing": "side"}),
    View("Back-facing", "People seen from behind.", {"facing": "back"}),
    View("Leaning", "People whose torso leans.", {"tilt": "leaning"}),
    View("Lying", "People whose torso is nearer level than upright.", {"tilt": "lying"}),
    View("Sitting", "People who sit.", {"posture": "sitting"}),
    View("Crouching", "People who crouch or kneel.", {"posture": "crouching"}),
    View("Small", "People of about 70 px or less.", {"small": True}),
    View("Cut off", "People at the frame's edge.", {"cut_off": True}),
    View("Missed people", "Labelled people whom the model didn't find.", {"missed": True}, ("label_boxes",)),
    View("False detections", "People whom only the model sees.", {"false": True}, ("prediction_boxes",)),
    View("Suspected label errors", "The audit's findings, the most suspect first.", by="suspicion", highest_first=True),
    View(
        "Most uncertain", "Unlabelled frames, the most doubtful proposal first.", by="uncertainty", highest_first=True
    ),
    View(
        "Regressions",
        "Frames where the model does worse than the one scored before it.",
        by="oks_change",
        below=-0.01,
    ),
)


@dataclass(frozen=True)
class Choice:
    """What to show: a saved view, perhaps of one slice only, and perhaps with an earlier model's scores."""

    view: str = ""
    """The saved view's slug."""
    slice: str = ""
    """As the Failures page names it."""
    model: str = ""
    """A scored model's name. Without one, the App shows whichever was scored last."""

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> Self:
        return cls(query.get("view", ""), query.get("slice", ""), query.get("model", ""))

    @property
    def query(self) -> str:
        """What follows the question mark in the address of the Browse page, or of the App itself."""
        return urlencode({name: value for name, value in asdict(self).items() if value})
