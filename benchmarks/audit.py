"""How many injected label errors `thermdata audit` finds, and how many clean people it flags.

    THERMDATA_TEST_DATA=DIR python benchmarks/audit.py [--rounds 300] [--keep DIR]

In each round a random tenth of the people who have joints get one error each. The labels are saved to a real project
and audited by the workflow, with the model's proposals and without. A person's size is the root of their box's area.

    body swap   left and right exchanged throughout
    limb swap   exchanged in the arms or the legs; half of the time only from the elbows or the knees down
    far joint   any labelled joint, moved 0.3 to 0.8 sizes in any direction that keeps it in the frame
    duplicate   a second label of the person, with an annotator's jitter
    missed      the person is deleted
    box         one side is pulled in by 25 to 50%, leaving a joint outside

An error is found when that person has a finding of its kind: either kind of swap for a swap, and the very joint for a
far one. A swap is slight when it leaves every joint with a KS of 0.5 or more. A fix helps when it brings the frame's
label closer to the truth. A clean person is flagged by any finding.

A lasting swap is measured apart, on the two dense runs of the thermal reference, which is model-labelled: each person's
legs, or arms, are exchanged in every frame. A body is clearly crossed if its shoulders and its hips are each at least a
tenth of its size apart. There are no proposals, as one that a label was copied from says little.

The photos' labels are by COCO's crowd workers, and count as clean. Simulated labels get the jitter that COCO measured
in its annotators (its sigmas), anew in every frame, which puts them at an OKS of 0.89 from the simulator's.

The audit's weights were set on these same photos, with other errors, and on other simulated clips.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import thermdata
from harness import judging
from harness.projects import add_recording
from thermdata.curate.audit import Kind, audit_frames
from thermdata.pose import People
from thermdata.pose.boxes import iou
from thermdata.pose.oks import joint_similarity, oks
from thermdata.pose.skeleton import JOINTS, MIRROR, PARTS, SIGMAS
from thermdata.simulate import Clip
from thermdata.store import LABELLED, Action, Edit, Mode, Project
from thermdata.workflows.scoring.audit import audit

SEEDS = range(100, 108)
JITTER = 1
SWAPS = (Kind.SWAPPED_BODY, Kind.SWAPPED_LIMB)
EXPECTED = {
    "body swap": SWAPS,
    "limb swap": SWAPS,
    "far joint": (Kind.FAR_JOINT,),
    "duplicate": (Kind.DUPLICATE_PERSON,),
    "missed": (Kind.MISSED_PERSON,),
    "box": (Kind.BOX_MISSES_JOINTS,),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300, help="on the photos; the clips get a tenth as many")
    parser.add_argument("--keep", type=Path, help="a folder in which the proposed projects are kept for the next run")
    options = parser.parse_args()
    if "THERMDATA_TEST_DATA" not in os.environ:
        parser.error("set THERMDATA_TEST_DATA")
    data = Path(os.environ["THERMDATA_TEST_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        kept = options.keep or Path(scratch)
        sets = {
            "coco-people": (photos(kept / "photos", data), options.rounds, 0),
            "simulated": (clips(kept / "clips", data, SEEDS), max(1, options.rounds // 10), JITTER),
        }
        for name, (folders, rounds, jitter) in sets.items():
            for evidence, folder in folders.items():
                project = Project.open(shutil.copytree(folder, Path(scratch, f"{name} {evidence}")))
                results = run_rounds(project, range(1000, 1000 + rounds), jitter)
                report(f"{name}, {evidence}, {rounds} rounds", results)
        lasting_swaps(Project.create(Path(scratch, "reference")))
        time_many(Project.create(Path(scratch, "many")), Project.open(Path(scratch, "simulated with proposals")))


def photos(folder, data):
    def fill(project):
        source = data / "data/coco-people"
        thermdata.import_labels(project, source / "person_keypoints.json", images=source / "images")

    return projects(folder, data, fill)


def clips(folder, data, seeds):
    def fill(project):
        simulated = {f"simulated-{seed}": Clip(seed) for seed in seeds}
        with tempfile.TemporaryDirectory() as videos:
            for name, clip in simulated.items():
                clip.write(Path(videos, f"{name}.mp4"))
            thermdata.ingest(project, [videos])
        save(project, {f.id: simulated[f.recording].frame(f.index).people for f in project.frames.find()})

    return projects(folder, data, fill)


def projects(folder, data, fill):
    """The folders of the same labelled project, with proposals and without."""
    plain, proposed = folder / "plain", folder / "proposed"
    if not proposed.exists():
        fill(Project.create(plain))
        shutil.copytree(plain, proposed)
    thermdata.propose_people(Project.open(proposed), weights=data / "weights/yolo11n-pose.pt")
    return {"with proposals": proposed, "without proposals": plain}


def save(project, labels):
    with project.transaction():
        for frame_id, people in labels.items():
            head = project.frames[frame_id].head_id
            base = head and project.labels[head].key
            edit = Edit(frame_id=frame_id, people=people, action=Action.ACCEPT, author="-", base=base, mode=Mode.IMPORT)
            project.labels.save(edit)


def run_rounds(project, seeds, jitter):
    frames = list(project.frames.find(states=LABELLED))
    exact = {frame.id: project.labels[frame.accepted_id].people for frame in frames}
    for seed in seeds:
        random = np.random.default_rng(seed)
        truths = {frame_id: jittered(people, jitter, random) for frame_id, people in exact.items()}
        labels, errors = inject(frames, truths, random)
        save(project, labels)
        findings = audit_frames(project, frames)
        assert [row["reason"] for row in audit(project).findings] == [finding.reason for finding in findings]
        yield truths, labels, errors, findings


def jittered(people, jitter, random):
    spread = jitter * SIGMAS * np.sqrt(people.areas[:, None] / 2)
    return replace(
        people,
        joints=people.joints + random.normal(0, 1, people.joints.shape) * spread[..., None],
        boxes=people.boxes + random.normal(0, 0.012 * jitter, people.boxes.shape) * np.sqrt(people.areas[:, None]),
    )


def inject(frames, truths, random):
    """The labels with errors, and by frame a list of (the true row, the rows in the label, the error, its detail)."""
    everyone = [(frame.id, row) for frame in frames for row in np.flatnonzero(truths[frame.id].posed)]
    chosen = {everyone[i] for i in random.choice(len(everyone), round(len(everyone) / 10), replace=False)}
    labels, errors = {}, defaultdict(list)
    for frame in frames:
        truth, parts = truths[frame.id], [People.of()]
        for row in range(len(truth)):
            made = [truth[[row]]]
            if (frame.id, row) in chosen:
                error, made, detail = spoil(made[0], (frame.width, frame.height), random)
                errors[frame.id].append((row, range(len(parts) - 1, len(parts) - 1 + len(made)), error, detail))
            parts += made
        labels[frame.id] = People.joined(parts)
    return labels, errors


def spoil(person, frame_size, random):
    """A random error among those that this person can have: its name, what replaces them, and a detail."""
    labelled = np.flatnonzero(person.labelled[0])
    while True:
        error = str(random.choice(list(EXPECTED)))
        if error == "missed":
            return error, [], None
        if error == "duplicate":
            return error, [person, jittered(person, JITTER, random)], None
        if error == "far joint":
            joint, joints = random.choice(labelled), person.joints.copy()
            size = np.sqrt((person.boxes[0, 2:] - person.boxes[0, :2]).prod())
            angle = random.uniform(0, 2 * np.pi)
            joints[0, joint] += size * random.uniform(0.3, 0.8) * np.array([np.cos(angle), np.sin(angle)])
            if within(joints[0, joint], (0, 0, *frame_size)):
                return error, [replace(person, joints=joints)], (joint, within(joints[0, joint], person.boxes[0]))
        elif error == "box":
            side, boxes = random.integers(4), person.boxes.copy()
            boxes[0, side] += random.uniform(0.25, 0.5) * (boxes[0, (side + 2) % 4] - boxes[0, side])
            if (within(person.joints[0], person.boxes[0]) & ~within(person.joints[0], boxes[0]))[labelled].any():
                return error, [replace(person, boxes=boxes)], None
        else:
            part = PARTS[random.choice(["arms", "legs"])][random.choice([0, 2]) :]
            order = [MIRROR[j] if error == "body swap" or j in part else j for j in range(len(JOINTS))]
            swapped = replace(person, joints=person.joints[:, order], visibility=person.visibility[:, order])
            if any(order[joint] != joint for joint in labelled):
                similarity = joint_similarity(person, swapped.joints)[0, 0] * swapped.labelled[0]
                return error, [swapped], np.nanmin(similarity) >= 0.5


def within(points, box):
    return ((points >= box[:2]) & (points <= box[2:])).all(axis=-1)


def judge(truths, labels, errors, findings, outcomes):
    by_frame = defaultdict(list)
    for finding in findings:
        by_frame[finding.frame_id].append(finding)
    for frame_id, label in labels.items():
        truth, own, spoiled = truths[frame_id], by_frame[frame_id], set()
        strays = [finding for finding in own if finding.person is None]
        for row, rows, error, detail in errors[frame_id]:
            spoiled.update(rows)
            hits = [f for f in own if f.person in rows and f.kind in EXPECTED[error]]
            if error == "missed":
                hits = [f for f in strays if iou(truth.boxes[row], f.fix.boxes[-1]) >= 0.3]
                strays = [f for f in strays if not any(f is hit for hit in hits)]
            names = [error]
            if error == "far joint":
                hits = [f for f in hits if f.joints == (detail[0],)]
                names += ["far joint, still inside the box"] * bool(detail[1])
            if error.endswith("swap"):
                names += ["all swaps", "all swaps, slight" if detail else "all swaps, not slight"]
            if truth.labelled[row].sum() >= 5:
                names += [f"{name}, 5 or more joints" for name in names if name in ("all swaps", "far joint")]
            fix = hits[0].fix if hits else None
            helps = None if fix is None else distance(truth, fix) < distance(truth, label)
            for name in names:
                outcomes[name].append((bool(hits), bool(hits) or any(f.person in rows for f in own), helps))
        flagged = {finding.person for finding in own}
        outcomes["clean"] += [row in flagged for row in np.flatnonzero(label.posed) if row not in spoiled]
        outcomes["strays"].append(len(strays))


def distance(truth, label):
    """0 for the truth: grows with every joint and box that is off, and with every person too many or too few."""
    truth, label = truth[truth.posed], label[label.posed]
    if not len(label):
        return 3.0 * len(truth)
    poses = oks(truth, np.where(label.labelled[..., None], label.joints, -1e6))
    boxes = iou(truth.boxes[:, None], label.boxes)
    return (2 - (poses + boxes).max(axis=1)).sum() + max(0, len(label) - len(truth)) + max(0, len(truth) - len(label))


def report(title, results):
    outcomes = defaultdict(list)
    for truths, labels, errors, findings in results:
        judge(truths, labels, errors, findings, outcomes)
    clean, strays = outcomes.pop("clean"), outcomes.pop("strays")
    print(f"\n{title}\n{'':34}{'errors':>7}{'found':>8}{'flagged':>9}{'has fix':>9}{'fix helps':>11}")
    for name, rows in sorted(outcomes.items()):
        found, flagged, helps = zip(*rows, strict=True)
        fixes = [one for one in helps if one is not None]
        print(
            f"{name:34}{len(rows):7}{np.mean(found):8.1%}{np.mean(flagged):9.1%}"
            f"{len(fixes) / max(1, sum(found)):9.1%}{sum(fixes) / max(1, len(fixes)):11.1%}"
        )
    print(f"Clean people flagged: {np.mean(clean):.1%} of {len(clean):,}")
    print(f"People reported as missed who weren't deleted: {100 * np.mean(strays):.1f} per 100 frames")


def lasting_swaps(project):
    clips = sorted({Path(source).stem for source, _ in judging.reference()})
    for clip in clips:
        add_recording(project, clip, 1 + max(i for s, i in judging.reference() if Path(s).stem == clip) // 5)
    frames = judging.frames_of(project)
    clean = {frame.id: judging.reference()[key] for key, frame in frames.items()}
    dense = {frame.id for frame in frames.values() if frame.index in judging.DENSE.get(frame.recording, ())}
    save(project, clean)
    flagged = {
        (one.frame_id, one.person) for one in audit_frames(project, [*frames.values()]) if one.person is not None
    }
    print(f"\nThe reference: {len(flagged)} of {sum(one.posed.sum() for one in clean.values())} clean people flagged")
    for part in ("legs", "arms"):
        order = [MIRROR[joint] if joint in PARTS[part] else joint for joint in range(len(JOINTS))]
        wrong = {
            i: replace(clean[i], joints=clean[i].joints[:, order], visibility=clean[i].visibility[:, order])
            for i in dense
        }
        save(project, wrong)
        found = {(one.frame_id, one.person) for one in audit_frames(project, [*frames.values()]) if one.kind in SWAPS}
        outcomes = defaultdict(list)
        for frame_id, people in wrong.items():
            widths = np.linalg.norm(people.joints[:, [5, 11]] - people.joints[:, [6, 12]], axis=2).min(axis=1)
            sizes = np.sqrt((people.boxes[:, 2:] - people.boxes[:, :2]).prod(axis=1))
            for row in np.flatnonzero(people.labelled[:, [5, 6, 11, 12]].all(axis=1)):
                outcomes["clearly crossed" if widths[row] >= sizes[row] / 10 else "side-on"].append(
                    (frame_id, row) in found
                )
        for name, hits in sorted(outcomes.items()):
            print(f"  {part} swapped throughout, {name}: {sum(hits)} of {len(hits)} found")


def time_many(project, sample, size=10_000):
    """The sample's labels and proposals, repeated to make a long recording."""
    originals = list(sample.frames.find())
    with project.transaction():
        recording = project.recordings.add("long", kind="video", group=None, tone="{}")
        source = project.recordings.add_source(recording.id, name="long.mp4", file="long.mp4")
        model = project.models.register("model", "model", None)
        for number in range(size):
            old = originals[number % len(originals)]
            new = project.frames.add(
                recording.id, source, index=5 * number, timestamp=number / 5, size=(old.width, old.height), image=""
            )
            save(project, {new: sample.labels[old.accepted_id].people})
            project.proposals.add(model.id, [(new, sample.proposals[old.proposal_id].predictions)])
    frames = list(project.frames.find())
    for name, batches in {f"{size:,} frames": [frames] * 3, "one frame": [[frame] for frame in frames[:200]]}.items():
        started = time.thread_time()
        for batch in batches:
            audit_frames(project, batch)
        print(f"Auditing {name}: {1000 * (time.thread_time() - started) / len(batches):,.1f} ms of CPU time")


if __name__ == "__main__":
    main()
