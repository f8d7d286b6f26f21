"""Which frames go to train, val and test, and which test frames are labelled blind.

The same footage on both sides of a split measures memory. Whatever adds or moves frames ends in `assign_splits`, after
which these rules hold:

1. Recordings that share footage, so that some of their frames are twins, are in one group.
2. A group is in one split, unless it is cut into time blocks. Even then, twins are never in two of train, val and test.
3. Every frame has a split, and keeps it when frames are added. Only where rules 1 and 2 demand it does a frame move,
   and then towards train or into a gap: what a model may have learnt from is never held out afterwards.
4. Frames that are added to a recording in time blocks take their neighbours' split, or the gap between two splits.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from thermdata.store import Frame, Project, Recording, State
from thermdata.store.frames import Tally
from thermdata.support.errors import remedy
from thermdata.support.words import count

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
_SHORTEST_GAP, _LONGEST_GAP = 2, 25
_SAME_MOMENT_SECONDS = 1


def assign_splits(project: Project, *, redraw: bool = False, seed: int = 0) -> list[str]:
    """Give a split to each frame that has none, or to every frame. Returns notes on what shared footage changed."""
    with project.transaction():
        notes = join_groups(project)
        groups = {recording.id: recording.group for recording in project.recordings.all()}
        placed = [] if redraw else [(groups[row.recording_id], row) for row in project.frames.tally() if row.split]
        new = list(project.frames.find()) if redraw else project.frames.without_split()
        rng = random.Random(seed)
        by_split: dict[str, list[Frame]] = defaultdict(list)
        beside = _neighbours(project, new, placed)
        following = _between_blocks(project, new, beside, placed)
        for frame in (frame for frame in new if frame.id in following):
            by_split[following[frame.id]].append(frame)
        for split, block in _draw(project, [frame for frame in new if frame.id not in following], placed, rng):
            by_split[split] += block
        for split, block in by_split.items():
            # A frame just beside an older one shows the same moment, of which people may have seen a proposal.
            fresh = [f for f in block if f.blind or not any(_same_moment(f, one) for one in beside.get(f.id, ()))]
            blind = _blind_sample(fresh, placed, project.blindness.seen(), rng) if split == "test" else []
            project.frames.set_splits([frame.id for frame in block], split, blind=blind)
        if torn := sorted({later for _, later in project.overlaps.twins_across_splits()}):
            project.frames.set_splits(torn, GAP)
            notes.append(
                f"Taken out of val and test, as their footage is in another split too: {count(len(torn), 'frame')}."
            )
        notes += _lopsided(project, {frame.recording_id for frame in new if frame.id in following})
    return notes


def sharing_footage(project: Project) -> list[list[Recording]]:
    """The sets of recordings that twins connect, each from the oldest to the newest."""
    connected: dict[int, set[int]] = {}
    for first, second in project.overlaps.recordings():
        if second not in connected.setdefault(first, {first}):
            both = connected[first] | connected.get(second, {second})
            connected |= dict.fromkeys(both, both)
    return [
        [project.recordings[one] for one in sorted(ids)]
        for first, ids in sorted(connected.items())
        if first == min(ids)
    ]


def join_groups(project: Project) -> list[str]:
    """Enforce rule 1, and return a note on each change.

    A recording without a split joins alone, whatever group it was given. One that has a split brings its group along.
    """
    notes: list[str] = []
    with project.transaction():
        for shared in sharing_footage(project):
            if len({recording.group for recording in shared}) > 1:
                notes += _join(project, [project.recordings[recording.id] for recording in shared])
    return notes


def _join(project: Project, shared: Sequence[Recording]) -> Iterator[str]:
    splits: dict[int, set[str]] = defaultdict(set)
    for row in project.frames.tally():
        splits[row.recording_id] |= {row.split} if row.split else set()
    placed = [recording for recording in shared if splits[recording.id]]
    original, groups = (placed or shared)[0], {recording.group for recording in placed}
    members = [one for one in project.recordings.all() if one in shared or one.group in groups]
    in_blocks = divided((one.group, split) for one in members for split in splits[one.id])
    earliest = next((split for split in SPLITS if any(split in splits[one.id] for one in members)), None)
    for recording in members:
        if recording.group != original.group:
            project.recordings.set_group(recording.id, original.group)
            reason = "shares footage with" if recording in shared else "is in a group that shares footage with"
            yield f"{recording.name} {reason} {original.name}, so it joined the group {original.group} and its split."
        if not in_blocks and (left := splits[recording.id] & set(SPLITS) - {earliest}):
            frames = project.frames.find(recording_id=recording.id)
            project.frames.set_splits([frame.id for frame in frames if frame.split in left], earliest)
            yield f"{recording.name} moved from {min(left)} to {earliest}, where footage of its group already is."


def divided_groups(project: Project) -> list[str]:
    """The groups that lie in more than one split."""
    groups = {recording.id: recording.group for recording in project.recordings.all()}
    return divided((groups[row.recording_id], row.split) for row in project.frames.tally())


def divided(group_splits: Iterable[tuple[str, str | None]]) -> list[str]:
    counts = Counter(group for group, split in set(group_splits) if split in SPLITS)
    return sorted(group for group, count in counts.items() if count > 1)


def _neighbours(project: Project, new: Sequence[Frame], placed: Placed) -> dict[int, list[Frame]]:
    """For each new frame of a recording that has older ones, the nearest of those on either side."""
    found: dict[int, list[Frame]] = {}
    for recording_id in {frame.recording_id for frame in new} & {row.recording_id for _, row in placed}:
        frames = list(project.frames.find(recording_id=recording_id))
        for in_order in (frames, frames[::-1]):
            last: list[Frame] = []
            for frame in in_order:
                if frame.split:
                    last = [frame]
                else:
                    found[frame.id] = found.get(frame.id, []) + last
    return found


def _between_blocks(
    project: Project, new: Sequence[Frame], beside: Mapping[int, Sequence[Frame]], placed: Placed
) -> dict[int, str]:
    """Enforce rule 4. Stills that come before or after all of a folder's older ones get blocks of their own instead."""
    in_blocks = divided((group, row.split) for group, row in placed)
    frames = [frame for frame in new if frame.id in beside and frame.group in in_blocks]
    recordings = [project.recordings[one] for one in {frame.recording_id for frame in frames}]
    stills = {one.id for one in recordings if one.kind == "stills"}
    given = {
        frame.id: {one.split for one in beside[frame.id]}
        for frame in frames
        if frame.recording_id not in stills or len(beside[frame.id]) == 2
    }
    twins = [pair for one in recordings for pair in project.overlaps.twins_of(one.id) if pair[0] in given]
    for (frame_id, _), twin in zip(twins, project.frames.each([twin for _, twin in twins]), strict=True):
        given[frame_id] |= {twin.split} & set(SPLITS)
    return {frame_id: (len(splits) == 1 and splits.pop()) or GAP for frame_id, splits in given.items()}


def _same_moment(first: Frame, second: Frame) -> bool:
    if first.timestamp is None or second.timestamp is None:
        return False
    return abs(first.timestamp - second.timestamp) < _SAME_MOMENT_SECONDS


def _lopsided(project: Project, recording_ids: set[int]) -> Iterator[str]:
    for recording in (project.recordings[one] for one in sorted(recording_ids)):
        rows = [row for row in project.frames.tally() if row.recording_id == recording.id]
        share = sum(row.frames for row in rows if row.split == "train") / sum(row.frames for row in rows)
        if share < SHARES["train"] / 2:
            redraw = remedy(command="`thermdata split --redraw`", app="“Redraw the splits” on the Ingest page")
            yield (
                f"The new frames took their neighbours' split, which leaves {share:.0%} of {recording.name} in train. "
                f"{redraw} evens that out."
            )


def _draw(
    project: Project, new: Sequence[Frame], placed: Placed, rng: random.Random
) -> Iterator[tuple[str, Sequence[Frame]]]:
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
            blocks = list(_time_blocks(project, groups[group]))
        else:
            empty = [split for split in SPLITS if not sizes[split]]
            choices = empty if len(order) - place <= len(empty) else SPLITS
            neediest = max(choices, key=lambda split: SHARES[split] * total - sizes[split])
            blocks = [(split_of.get(group) or neediest, groups[group])]
        for split, block in blocks:
            sizes[split] += len(block)
            yield split, block


def _time_blocks(project: Project, frames: Sequence[Frame]) -> Iterator[tuple[str, Sequence[Frame]]]:
    """Cut each recording by time, the longest first. One that shares footage follows the blocks of its twins."""
    waiting: dict[int, list[Frame]] = defaultdict(list)
    for frame in frames:
        waiting[frame.recording_id].append(frame)
    twins = {recording_id: project.overlaps.twins_of(recording_id) for recording_id in waiting}
    others = {twin for pairs in twins.values() for _, twin in pairs} - {frame.id for frame in frames}
    split_of = {frame.id: frame.split for frame in project.frames.each(list(others)) if frame.split}
    while waiting:
        chosen = max(waiting, key=lambda one: (any(twin in split_of for _, twin in twins[one]), len(waiting[one])))
        own, given = waiting.pop(chosen), defaultdict[int, set[str]](set)
        for frame_id, twin in twins[chosen]:
            if twin in split_of:
                given[frame_id].add(split_of[twin])
        splits = _following(own, given) if any(frame.id in given for frame in own) else _cut(own)
        first_seen: dict[str, str] = {}
        for frame, split in zip(own, splits, strict=True):
            is_torn = first_seen.setdefault(frame.image, split) != split and frame.repeat  # A folder's exact copies.
            split_of[frame.id] = GAP if is_torn else split
            yield split_of[frame.id], (frame,)


def _gap(frames: int) -> int:
    return min(frames // _FEWEST_FOR_BLOCKS, _LONGEST_GAP)


def _cut(frames: Sequence[Frame]) -> list[str]:
    """From the end: test, a gap, val, a gap and train. Where frames were taken densely, a gap needs more of them."""
    gap, splits, end = _gap(len(frames)), ["train"] * len(frames), len(frames)
    filmed = frames[0].timestamp is not None
    skipped = max(_gap(frames[-1].index - frames[0].index), _SHORTEST_GAP)  # In the video's own frames.
    for split in ("test", "val") if gap else ():
        first = end - round((len(frames) - 2 * gap) * SHARES[split])
        before = first - gap
        while filmed and before > 0 and frames[first].index - frames[before - 1].index <= skipped:
            before -= 1
        if before <= 0:
            return ["train"] * len(frames)
        splits[before:end], end = [GAP] * (first - before) + [split] * (end - first), before
    return splits


def _following(frames: Sequence[Frame], given: Mapping[int, set[str]]) -> list[str]:
    """Each frame takes its twins' split. So does a stretch between two such frames of one split, and a short one at
    either end. The rest is train, a gap away from val and test."""
    fixed = {row: min(given[f.id]) if len(given[f.id]) == 1 else GAP for row, f in enumerate(frames) if f.id in given}
    splits, gap = [fixed.get(row, "train") for row in range(len(frames))], max(_gap(len(frames)), 1)
    for before, after in pairwise([-1, *fixed, len(frames)]):
        first, last = fixed.get(before, "train"), fixed.get(after, "train")
        if after - before <= _LONGEST_GAP:
            first, last = fixed.get(before, last), fixed.get(after, first)
        for row in range(before + 1, after):
            if first == last:
                splits[row] = first
            elif (
                "train" not in (first, last)
                or (first != "train" and row - before <= gap)
                or (last != "train" and after - row <= gap)
            ):
                splits[row] = GAP
    return splits


def _blind_sample(test: Sequence[Frame], placed: Placed, seen: set[int], rng: random.Random) -> list[int]:
    """Frames that nobody has seen a proposal on. Those that are blind already stay so."""
    kept = [frame.id for frame in test if frame.blind]
    unseen = [frame.id for frame in test if frame.state is State.UNLABELLED and not (frame.blind or frame.repeat)]
    unseen = [frame_id for frame_id in unseen if frame_id not in seen]
    room = MOST_BLIND - sum(row.blind for _, row in placed)
    wanted = min(round(len(test) * BLIND_SHARE), room) - len(kept)
    return kept + rng.sample(unseen, max(0, min(wanted, len(unseen))))
