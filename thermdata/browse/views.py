"""The saved views. Importing this module doesn't import FiftyOne."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class View:
    name: str
    description: str
    where: dict[str, str | bool] = field(default_factory=dict, hash=False)
    """Keeps the frames in which somebody has these values, and draws only those people's boxes."""
    among: tuple[str, ...] = ("label_boxes", "proposal_boxes")
    """The fields in which to look for them."""
    by: str = "oks"
    """The frame field that it is sorted by. Frames without it come last, or are left out if `where` is empty."""
    highest_first: bool = False
    below: float | None = None
    """Leaves out the frames whose `by` isn't under this."""
    patches: bool = False
    """Shows each labelled person apart, sorted by their own `by`."""

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")


VIEWS = (
    View("Worst OKS", "Scored frames, the lowest OKS first."),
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
        "Frames where the last scored model does worse than the one before.",
        by="oks_change",
        below=-0.01,
    ),
)


def view_url(url: str, view: View) -> str:
    """The address of a saved view, from the address that `browsing` gives."""
    return f"{url}?view={view.slug}"
