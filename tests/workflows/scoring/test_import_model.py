"""Another model's predictions, from its files to its figures."""

import json
import shutil
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from typer.testing import CliRunner

import thermdata
from harness import other_models as tools
from harness.projects import add_proposals, add_recording, add_simulated, label, predicted, standing
from thermdata import Predictions, Project, ThermdataError, compare, export_labels, import_predictions, score
from thermdata.cli import commands
from thermdata.formats.export import stem_of
from thermdata.workflows.proposing.model_service import ModelService
from thermdata.workflows.proposing.models import find_checkpoint, find_start
from thermdata.workflows.scoring.reports import kept_reports

TWO, NOBODY = standing(200, 450), Predictions.of()
FOUND = replace(predicted(TWO, 1.5), scores=np.array([0.9, 0.8]))
WRITERS = [
    *(tools.alphapose, tools.mmpose, tools.mmpose_demo, tools.openpose, tools.openpose_coco),
    *(tools.save_txt, tools.to_json, partial(tools.save_txt, save_conf=False), partial(tools.to_json, normalize=True)),
]


@pytest.fixture
def clip(project):
    """Frames 0, 5, 10 and 15 of clip.mp4, done and in the test split."""
    ids = add_recording(project, "clip", 4, split="test")
    for frame_id in ids:
        label(project, frame_id, TWO)
    return ids


def held(project, ids, name="other"):
    store = project.models.imported
    return [store.get(store.named(name), frame_id) for frame_id in ids]


def exported(project, folder, split="test", **options):
    export_labels(project, folder, **options)
    return folder / f"annotations/person_keypoints_{split}.json"


def ids_in(file):
    return [image["id"] for image in json.loads(file.read_text())["images"]]


def bring(project, folder, found, name="other", **options):
    """By the names that an export gives the frames of clip.mp4."""
    path = tools.mmpose(folder, {stem_of("clip.mp4", index): people for index, people in found.items()})
    return import_predictions(project, path, model=name, **options)


@pytest.mark.parametrize("seed", range(3))
def test_its_map_is_pycocotools_own_on_the_export(project, tmp_path, seed):
    random = np.random.default_rng(seed)
    add_simulated(project, 1, "train", frames=2)
    frames = [*add_recording(project, "a", 8, split="test"), *add_recording(project, "b", 8, split="test")]
    for frame_id in frames:
        people = standing(*random.uniform(80, 560, random.integers(0, 4)))
        flags = random.integers(0, 3, people.visibility.shape) * (random.random((len(people), 1)) < 0.8)
        label(project, frame_id, replace(people, visibility=flags.astype(np.uint8), crowd=~flags.any(axis=1)))
    truth, found = COCO(exported(project, tmp_path / "out")), {}
    for image_id in truth.getImgIds()[2:]:  # It finds nobody in the first two.
        joints = [np.reshape(one["keypoints"], (17, 3))[:, :2] for one in truth.imgToAnns[image_id]] * 9
        joints = np.array([*joints, TWO.joints[0] + 400]) + random.normal(0, 9, (len(joints) + 1, 17, 2))
        scores = random.choice([0.0002, 0.3, 0.3, 0.7, 1.2], len(joints))  # Ties, and both ends of the range.
        found[image_id] = Predictions.of(np.zeros((len(joints), 4)), joints, 1, scores)
    path = tools.results(tmp_path, found)
    theirs = COCOeval(truth, truth.loadRes(str(path)), "keypoints")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()

    result = import_predictions(project, path, model="other")
    assert (result.frames, result.without_entry, result.not_run) == (14, 2, 2)
    ours = score(project, weights="other")
    assert 0.02 < ours.map50_95 == pytest.approx(theirs.stats[0], abs=1e-9)
    assert ours.map50 == pytest.approx(theirs.stats[1], abs=1e-9)
    assert (ours.frames, ours.without_entry, ours.not_run) == (16, frames[:2], [])
    assert "no predictions for 2 frames" in str(ours)
    assert "can't tell what other was trained on" in str(ours)


@pytest.mark.parametrize("video", [None, "clip"])
@pytest.mark.parametrize("write", WRITERS)
def test_each_tools_people_reach_the_right_frames(project, clip, tmp_path, write, video):
    by_index = {index: replace(FOUND, joints=FOUND.joints + index) for index in range(0, 17, 1 if video else 5)}
    by_index[10] = NOBODY
    named = by_index if video else {stem_of("clip.mp4", index): people for index, people in by_index.items()}
    result = import_predictions(project, write(tmp_path / "out", named, video), model="other")
    for index, people in zip((0, 5, 10, 15), held(project, clip), strict=True):
        assert people.joints == pytest.approx(by_index[index].joints, abs=0.01)
        assert people.confidence == pytest.approx(by_index[index].confidence, abs=1e-5)
        assert len(people.confident()) == len(people)
        if "openpose" not in str(write):
            assert people.boxes == pytest.approx(by_index[index].boxes, abs=0.01)
    assert (result.people, result.frames + result.without_entry, result.not_run) == (6, 4, 0)


def test_ultralytics_own_validator_and_predictor_are_read(project, small_weights, tmp_path):
    from thermdata.propose import ultralytics_setup  # noqa: F401, I001
    from ultralytics import YOLO

    ids = add_simulated(project, 3, "val", frames=2)
    add_simulated(project, 4, "train", frames=1)
    export_labels(project, tmp_path / "out", format="yolo")
    options = {"project": tmp_path, "verbose": False, "device": "cpu", "save_txt": True, "save_conf": True}
    YOLO(small_weights).val(data=tmp_path / "out/data.yaml", name="val", save_json=True, plots=False, **options)
    YOLO(small_weights).predict(tmp_path / "out/images/val", name="predict", **options)
    own = score(project, weights=small_weights, split="val")
    for name, within in (("val", 0.1), ("predict", 1e-3)):  # The validator pads its images otherwise.
        assert import_predictions(project, tmp_path / name, model=name).frames == len(ids)
        assert 0.4 < score(project, weights=name, split="val").oks == pytest.approx(own.oks, abs=within)


def test_ids_stay_those_of_the_export_though_labelling_has_gone_on(project, tmp_path):
    ids = add_recording(project, "clip", 5, split="test")
    for frame_id in ids[1:4]:
        label(project, frame_id, TWO)
    first = exported(project, tmp_path / "first")
    path = tools.results(tmp_path, dict.fromkeys(ids_in(first)[:2], FOUND))
    label(project, ids[4], TWO)
    exported(project, tmp_path / "more at the end")
    import_predictions(project, path, model="other")
    assert [people and len(people) for people in held(project, ids)] == [None, 2, 2, NOBODY, None]

    label(project, ids[0], TWO)
    result = score(project, weights="other")
    assert (result.frames, result.missed, result.not_run) == (3, 2, [ids[0], ids[4]])
    assert "Left out 2 done frames" in str(result)

    exported(project, tmp_path / "renumbered", only={"recording": ["clip"]})
    every = tools.results(tmp_path, dict.fromkeys(ids_in(first), FOUND))
    with pytest.raises(ThermdataError, match=r"different frames.*--ids-from"):
        import_predictions(project, every, model="second")
    import_predictions(project, every, model="second", ids_from=first)
    assert [people and len(people) for people in held(project, ids, "second")] == [None, 2, 2, 2, None]


def test_ids_of_no_export_are_refused(project, clip, tmp_path):
    path = tools.results(tmp_path, {1: FOUND, 139: FOUND})
    for _ in range(2):
        with pytest.raises(ThermdataError, match=r"No export.*139.*--ids-from"):
            import_predictions(project, path, model="other")
        file = exported(project, tmp_path / "out")
    with pytest.raises(ThermdataError, match="no single image for 1 of the 2"):
        import_predictions(project, path, model="other", ids_from=file)
    assert project.models.all() == []


def test_somebody_elses_coco_file_gives_the_ids_and_the_order_of_joints(project, tmp_path):
    images = []
    for number, name in enumerate(["a/1.png", "b/1.png", "b/2.png"]):
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(tmp_path / "set" / name, np.random.default_rng(number).integers(0, 255, (512, 640), np.uint8))
        images.append({"id": 900 - number, "file_name": name, "width": 640, "height": 512, "is_labeled": True})
    category = {"id": 7, "name": "person", "keypoints": thermdata.pose.skeleton.JOINTS[::-1]}
    content = {"images": images, "annotations": [], "categories": [category]}
    file = tools.dump(tmp_path / "set/labels.json", content)
    thermdata.import_labels(project, file)
    entries = json.loads(tools.results(tmp_path, {899: replace(FOUND, joints=FOUND.joints[:, ::-1])}).read_text())
    path = tools.dump(tmp_path / "results.json", [entry | {"category_id": 7} for entry in entries])
    import_predictions(project, path, model="other", ids_from=file)
    first, second, third = held(project, [1, 2, 3])
    assert (first, third) == (NOBODY, NOBODY)
    assert second.joints == pytest.approx(FOUND.joints)
    images[2]["width"] = 320
    with pytest.raises(ThermdataError, match=r"320×512 in labels\.json"):
        import_predictions(project, path, model="other", ids_from=tools.dump(file, content))


def test_a_whole_coco_file_with_scores_lists_its_own_images(project, clip, tmp_path):
    add_proposals(project, clip[:2], FOUND)
    add_proposals(project, clip[2:3], NOBODY)
    import_predictions(project, exported(project, tmp_path / "out", proposals=True), model="other")
    first, _, third, fourth = held(project, clip)
    assert (first.confidence, third, fourth) == (pytest.approx(FOUND.confidence), NOBODY, None)


def test_a_comparison_is_on_the_frames_that_all_were_run_on_and_says_so(project, clip, tmp_path):
    bring(project, tmp_path / "a", dict.fromkeys([0, 5, 10, 15], FOUND), "whole")
    bring(project, tmp_path / "b", {0: FOUND, 5: NOBODY}, "part")
    result = compare(project, ["whole", "part"])
    whole, part = result.models
    assert (result.frames, part.oks) == (2, pytest.approx(whole.oks / 2))
    assert "Left out for every model: 2 test frames that part has no predictions for" in str(result)
    assert "Done frames" in str(score(project, weights="part") and thermdata.failures(project, model="part"))
    bring(project, tmp_path / "c", {15: FOUND}, "rest")
    with pytest.raises(ThermdataError, match="no held-out frame in common"):
        compare(project, ["part", "rest"])


def test_a_second_import_adds_frames_but_never_mixes_versions(project, clip, tmp_path):
    bring(project, tmp_path / "a", {0: FOUND, 5: FOUND})
    before = score(project, weights="other")
    thermdata.propose_people(project, weights="other")
    assert "2 frames had been imported already" in str(bring(project, tmp_path / "a", {10: FOUND}))
    assert [report.figures["frames"] for report in kept_reports(project)] == [3]

    worse = {0: predicted(TWO, 9)}
    with pytest.raises(ThermdataError, match=r"other predictions already for 1 frame, such as clip\.mp4, frame 0"):
        bring(project, tmp_path / "b", worse)
    bring(project, tmp_path / "b", worse, replace=True, dry_run=True)
    assert score(project, weights="other").oks == pytest.approx(before.oks)
    bring(project, tmp_path / "b", worse, replace=True)
    [report] = kept_reports(project)
    assert (report.figures["frames"], report.figures["oks"] < before.oks - 0.05) == (1, True)
    assert thermdata.propose_people(project, weights="other").frames == 1


def test_it_proposes_where_it_was_run_and_a_click_uses_the_default_model(project, small_weights, tmp_path, monkeypatch):
    ids = add_recording(project, "clip", 3, split="train")
    lacking_a_wrist = replace(FOUND, joints=FOUND.joints.copy(), confidence=FOUND.confidence.copy())
    lacking_a_wrist.joints[0, 9] = lacking_a_wrist.confidence[0, 9] = 0
    path = tools.openpose(tmp_path / "out", {0: FOUND, 5: lacking_a_wrist}, "clip")
    import_predictions(project, path, model="other")
    result = thermdata.propose_people(project, weights="other", effort="thorough")
    assert (result.frames, result.people, "no predictions for 1 frame" in str(result)) == (2, 4, True)
    first, second = (project.proposals[frame.proposal_id].draft(frame) for frame in project.frames.each(ids[:2]))
    assert (first.tracks.tolist(), second.tracks.tolist(), second.labelled.sum()) == ([0, 1], [1, 0], 33)
    assert thermdata.propose_people(project, weights="other").frames == 0
    assert "aren't at hand" in str(thermdata.measure_uncertainty(project))

    monkeypatch.setenv("THERMDATA_WEIGHTS", str(tmp_path / "gone.pt"))
    with pytest.raises(ThermdataError, match="imported, so a click needs another model"):
        ModelService(project).find_person(ids[0], [200, 200]).result(120)
    monkeypatch.setenv("THERMDATA_WEIGHTS", str(small_weights))
    _, model_id = ModelService(project).find_person(ids[0], [200, 200]).result(120)
    assert project.models[model_id].name == small_weights.name


def test_what_needs_the_model_itself_says_so(project, clip, tmp_path):
    bring(project, tmp_path, {0: FOUND})
    needing = [thermdata.adopt, find_start, find_checkpoint, partial(thermdata.export_model, folder=tmp_path)]
    for work in [*needing, lambda project, name: thermdata.learn(project, weights=name)]:
        with pytest.raises(ThermdataError, match="other's imported predictions, but not the model itself"):
            work(project, "other")


@pytest.mark.parametrize("name", ["", " ", "x" * 61, "a\nb", "first", "mine.pt", "yolo11n-pose", "run-9", "a/b"])
def test_a_name_that_could_mean_something_else_is_refused(project, clip, tmp_path, name):
    project.runs.add("first", {}, [])
    with pytest.raises(ThermdataError, match="name"):
        bring(project, tmp_path, {0: FOUND}, name)


def test_predictions_outlive_a_change_of_tone_and_go_with_their_recording(project, clip, tmp_path):
    [other] = add_recording(project, "second", 1, split="test")
    label(project, other, TWO)
    path = tools.results(tmp_path, dict.fromkeys(ids_in(exported(project, tmp_path / "out")), FOUND))
    import_predictions(project, path, model="other")
    before = score(project, weights="other")
    project.frames.set_image(
        project.frames[clip[0]],
        project.frames.keep_image(cv2.imencode(".png", np.eye(512, 640, dtype=np.uint8))[1].tobytes(), ".png"),
        None,
    )
    after = score(project, weights="other")
    assert (after.oks, after.frames, "The tone of 1 frame has changed" in str(after)) == (before.oks, 5, True)
    project.remove_recording(project.recordings.named("clip").id)
    again = import_predictions(project, path, model="again")
    assert (score(project, weights="other").frames, again.frames, "since removed" in str(again)) == (1, 1, True)


def test_frames_that_are_only_numbered_need_their_recording(project, clip, tmp_path):
    second = add_recording(project, "second", 2)
    path = tools.alphapose(tmp_path / "out", {5: FOUND, 6: FOUND})
    with pytest.raises(ThermdataError, match=r"clip, second.*--recording"):
        import_predictions(project, path, model="other")
    import_predictions(project, path, model="other", recording="second")
    import_predictions(project, shutil.copy(path, tmp_path / "second.json"), model="named")
    for name in ("other", "named"):
        assert [people and len(people) for people in held(project, [*second, clip[1]], name)] == [NOBODY, 2, None]


def test_stills_go_by_their_own_names_even_if_those_look_like_a_videos(project, clip, tmp_path):
    (tmp_path / "stills").mkdir()
    for number, name in enumerate(["clip_1", "clip_6", "0"]):
        cv2.imwrite(
            tmp_path / f"stills/{name}.png", np.random.default_rng(number).integers(0, 255, (512, 640), np.uint8)
        )
    thermdata.ingest(project, [tmp_path / "stills"])
    stills = {frame.source: frame.id for frame in project.frames.find() if frame.id not in clip}
    import_predictions(project, tools.to_json(tmp_path / "a", {"clip_1": FOUND, "clip_6": NOBODY}), model="a")
    assert project.models.imported.frames(1) == {stills["clip_1.png"], stills["clip_6.png"]}
    result = import_predictions(project, tools.alphapose(tmp_path / "b", {"0": FOUND, "gone": FOUND}), model="b")
    assert (len(held(project, [stills["0.png"]], "b")[0]), result.without_entry) == (2, 2)
    assert "doesn't have were left out: gone" in str(result)
    with pytest.raises(ThermdataError, match=r"none of the images.*gone"):
        import_predictions(project, tools.mmpose(tmp_path / "c", {"gone": FOUND}), model="c")


def test_predictions_of_other_images_or_on_another_scale_are_doubted(project, clip, tmp_path):
    halved = Predictions.of(FOUND.boxes / 3, FOUND.joints / 3, 0.9, 90)
    said = str(bring(project, tmp_path / "a", dict.fromkeys([0, 5], halved)))
    assert "On 2 of 2 done frames checked, nobody" in said
    assert "scores run from 81 to 81" in said
    assert "impossible" not in said
    shuffled = replace(FOUND, joints=np.roll(FOUND.joints, 7, axis=1))
    assert "not in COCO's order" in str(bring(project, tmp_path / "b", {0: shuffled}, "shuffled"))


def test_the_commands_take_a_zip_and_say_what_to_do_without_a_name(project, clip, tmp_path):
    def run(*words):
        return CliRunner().invoke(commands, [*map(str, words), "--project", str(project.folder)])

    path = tools.results(tmp_path / "in", dict.fromkeys(ids_in(exported(project, tmp_path / "out")), FOUND))
    assert "--model NAME" in str(run("import", path).exception)
    assert "--model" in str(run("import", path, "--ids-from", path).exception)
    archive = shutil.make_archive(tmp_path / "zipped", "zip", path.parent)
    assert json.loads(run("import", archive, "--model", "ViTPose B", "--json").stdout)["people"] == 8
    assert json.loads(run("score", "--weights", "ViTPose B", "--json").stdout)["map50_95"] == 1
    assert "clip.mp4, frame 0" in run("score", "--weights", "ViTPose B").stdout
    assert Project.open(project.folder).models.all()[0].imported
