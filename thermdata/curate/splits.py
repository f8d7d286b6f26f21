"""Which frames go to train, val and test, and which test frames are labelled blind.

Neighbouring frames on both sides of a split measure memory, so a group stays together. Frames that have a split
keep it when more are added.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from thermdata.store import Frame, Project, State
from thermdata.store.frames import Tally

Placed = Sequence[tuple[str, Tally]]
"""The frames that have a split, counted, with their groups."""

SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
SPLITS = tuple(SHARES)

GAP = "gap"
"""The frames between two time blocks, which belong to neither."""

WEAKER_SPLIT = (
    "Some footage is split into time blocks, so the same people and scene are on both sides. That is a weaker test "
    "than whole recordings; with three or more groups, redraw the splits."
)

BLIND_SHARE = 0.1
MOST_BLIND = 100

_FEWEST_FOR_BLOCKS = 12
_LONGEST_GAP = 25


def assign_splits(project: Project, *, redraw: bool = False, seed: int = 0) -> list[str]:
    """Give a split to each frame that has none, or to every frame."""
    with project.transaction():
        groups = {recording.id: recording.group for recording in project.recordings.all()}
        placed = [] if redraw else [(groups[row.recording_id], row) for row in project.frames.tally() if row.split]
        new = list(project.frames.find()) if redraw else project.frames.without_split()
        rng = random.Random(seed)
        by_split: dict[str, list[Frame]] = defaultdict(list)
        for split, block in _draw(new, placed, rng):
            by_split[split] += block
        for split, block in by_split.items():
            blind = _blind_sample(block, placed, rng) if split == "test" else []
            project.frames.set_splits([frame.id for frame in block], split, blind=blind)
    return []


def divided_groups(project: Project) -> list[str]:
    """The groups that lie in more than one split."""
    groups = {recording.id: recording.group for recording in project.recordings.all()}
    return divided((groups[row.recording_id], row.split) for row in project.frames.tally())


def divided(group_splits: Iterable[tuple[str, str | None]]) -> list[str]:
    counts = Counter(group for group, split in set(group_splits) if split in SPLITS)
    return sorted(group for group, count in counts.items() if count > 1)


def _draw(new: Sequence[Frame], placed: Placed, rng: random.Random) -> Iterator[tuple[str, Sequence[Frame]]]:
    groups: dict[str, list[Frame]] = defaultdict(list)
    for frame in new:
        groups[frame.group].append(frame)
    split_of = {group: row.split for group, row in placed if row.split in SPLITS}
    in_blocks = divided((group, row.split) for group, row in placed)
    too_few = len(groups.keys() | split_of.keys()) < len(SPLITS)
    sizes = sum((Counter({row.split: row.frames}) for _, row in placed), Counter[str | None]())
    total = len(new) + sizes.total()
    # The largest first, so that small groups are left to even out the shares; chance decides between similar ones.
    order = sorted(groups, key=lambda group: -len(groups[group]) * rng.uniform(0.5, 1))
    for place, group in enumerate(order):
        if group in in_blocks or (too_few and group not in split_of):
            blocks = list(_time_blocks(groups[group]))
        else:
            empty = [split for split in SPLITS if not sizes[split]]
            choices = empty if len(order) - place <= len(empty) else SPLITS
            neediest = max(choices, key=lambda split: SHARES[split] * total - sizes[split])
            blocks = [(split_of.get(group) or neediest, groups[group])]
        for split, block in blocks:
            sizes[split] += len(block)
            yield split, block


def _time_blocks(frames: Sequence[Frame]) -> Iterator[tuple[str, Sequence[Frame]]]:
    for recording_id in sorted({frame.recording_id for frame in frames}):
        own = [frame for frame in frames if frame.recording_id == recording_id]
        gap = min(len(own) // _FEWEST_FOR_BLOCKS, _LONGEST_GAP)
        val, test = (round((len(own) - 2 * gap) * SHARES[split]) if gap else 0 for split in ("val", "test"))
        train = len(own) - val - test - 2 * gap
        for split, size in (("train", train), (GAP, gap), ("val", val), (GAP, gap), ("test", test)):
            yield split, own[:size]
            own = own[size:]


def _blind_sample(test: Sequence[Frame], placed: Placed, rng: random.Random) -> list[int]:
    """Frames that nobody has seen a proposal on. Those that are blind already stay so."""
    kept = [frame.id for frame in test if frame.blind]
    unseen = [frame.id for frame in test if frame.state is State.UNLABELLED and not (frame.blind or frame.repeat)]
    room = MOST_BLIND - sum(row.blind for _, row in placed)
    count = min(round(len(test) * BLIND_SHARE), room) - len(kept)
    return kept + rng.sample(unseen, max(0, min(count, len(unseen))))
