import pytest

from pipelines import compare_losses, compare_models
from thermdata import ThermdataError
from thermdata.train.study.recipe import Recipe


def test_a_recipe_saved_on_windows_beside_its_weights(tmp_path):
    (tmp_path / "own.pt").touch()
    text = 'models = ["own.pt", "yolov8s-pose.pt"]\r\nbatch = [4, 2]\r\nlosses = ["oks", "l1"]\r\nlearning_rate = 1\r\n'
    (tmp_path / "my study.toml").write_text(text, "utf-8-sig")
    recipe = Recipe.read(tmp_path / "my study.toml")
    assert (recipe.name, recipe.seed_list) == ("my-study", [0, 1, 2])
    assert [(model, arm.loss, arm.batch) for model, arm in recipe.arms()] == [
        (str(tmp_path / "own.pt"), "oks", 4),
        (str(tmp_path / "own.pt"), "l1", 4),
        ("yolov8s-pose.pt", "oks", 2),
        ("yolov8s-pose.pt", "l1", 2),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('loss = "l1"', "'loss', which isn't one of name, losses"),
        ('losses = "l1"', "losses = 'l1'.*list"),
        ("losses = []", "losses = "),
        ('losses = ["l3"]', "is not a loss"),
        ('augmentations = ["heavy"]', "no augmentation"),
        ('name = "../up"', "letters, digits"),
        ("seeds = 0", "seeds = 0"),
        ("seeds = [1, 1]", "a seed twice"),
        ("seeds = [-1]", "seed can't be -1"),
        ("batch = [4, 2]", "one for each"),
        ("epochs = true", "epochs = True"),
        ('seeds = 600\nlosses = ["l1", "l2"]', "1,200 runs"),
        ("epochs: 3", "isn't TOML.*line 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, reason):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(ThermdataError, match=reason):
        Recipe.read(tmp_path / "recipe.toml")


def test_the_pipelines_hold_the_published_settings():
    losses, sizes = (Recipe.of(pipeline.PUBLISHED).arms() for pipeline in (compare_losses, compare_models))
    assert {(model, arm.batch, arm.epochs) for model, arm in losses} == {("yolov8n-pose.pt", 40, 100)}
    assert {arm.loss for _, arm in losses} == {"oks", "l1", "l2", "oks+l1", "oks+l2"}
    assert [(model[6], arm.batch, arm.epochs) for model, arm in sizes] == [
        (size, batch, 600) for size, batch in zip("nsmlx", (40, 24, 12, 10, 8), strict=True)
    ]
    quick = [arm for pipeline in (compare_losses, compare_models) for arm in Recipe.of(pipeline.QUICK).arms()]
    assert {arm.augmentation for _, arm in losses + sizes + quick} == {"stock"}
