"""What a YOLO data set says about itself: its classes, its skeleton and its splits."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from thermdata.formats.finder import Key, key_of, without_suffix
from thermdata.formats.labels import Notes, Split
from thermdata.formats.names import UNNAMED_COUNTS, Skeleton, is_person, unnamed_skeleton
from thermdata.formats.text import MALFORMED, read_json, read_text, why
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR
from thermdata.support.errors import ThermdataError
from thermdata.support.words import some

YAML = (".yaml", ".yml")

_Paths = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or [])]
_Names = Annotated[dict[int, str], BeforeValidator(lambda v: dict(enumerate(v)) if isinstance(v, list) else v or {})]
_Joints = Annotated[dict[str, list[str]], BeforeValidator(lambda v: {0: v} if isinstance(v, list) else v or {})]


class Settings(BaseModel):
    """A data.yaml."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    train: _Paths = []
    val: _Paths = []
    test: _Paths = []
    names: _Names = {}
    kpt_shape: tuple[int, int] | None = None
    kpt_names: _Joints = {}
    flip_idx: tuple[int, ...] | None = None


class _Loader(yaml.SafeLoader):
    """Leaves dates, numbers and the like as text, so that one in a field that isn't read can't be wrong."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [one for one in resolvers if one[0].endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def settings_in(content: object, where: str) -> Settings:
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ThermdataError(f"{where}, `{first['loc'][0]}`: {first['msg'].lower()}. Correct it.") from error


def describe(files: list[Path]) -> tuple[Settings, Path | None]:
    """The settings in the YAML files among these, or else in a classes.txt, and the file that they are from."""
    found = {path: settings for path in files if path.suffix in YAML and (settings := _from_yaml(path))}
    found = found or {path: _from_classes(path) for path in files if path.name == "classes.txt"}
    if not found:
        return Settings(), None
    (path, first), *others = found.items()
    if any(other.model_copy(update={"flip_idx": first.flip_idx}) != first for _, other in others):
        raise ThermdataError(f"{some([str(path) for path in found])} describe different data sets. Import one of them.")
    return first, path


def skeletons(settings: Settings, where: str, notes: Notes) -> dict[int, Skeleton]:
    """The classes that are people, each with its skeleton."""
    names = settings.names or {0: "person"}
    given = {
        number: Skeleton(joints, where)
        for number, name in names.items()
        if (joints := settings.kpt_names.get(str(number)) or settings.kpt_names.get(name))
    }
    people = [number for number, name in names.items() if is_person(name)]
    people = people or [number for number, skeleton in given.items() if skeleton.is_human]
    if settings.kpt_shape and settings.kpt_shape[0] not in UNNAMED_COUNTS and not given:
        raise ThermdataError(
            f"{where}: the skeleton has {settings.kpt_shape[0]} points, not COCO's 17. If they are a person's joints, "
            "list their names under `kpt_names`."
        )
    if not people:
        raise ThermdataError(
            f"{where}: there is no class of people, only {some(list(names.values()))}. "
            "If one of these is people, rename it to person."
        )
    result = {}
    for number in people:
        if skeleton := given.get(number):
            skeleton.check(where, notes)
        result[number] = skeleton or _unnamed_skeleton(settings, where, notes)
    return result


def listed_splits(settings: Settings, root: Path, labels: Iterable[Key]) -> dict[Key, Split]:
    """The split of each label file that the settings list, by its folder or in a list of images."""
    labels = list(labels)
    known = {key[:end] for key in labels for end in range(1, len(key) + 1)}
    splits: dict[Key, Split] = {}
    lists: dict[Split, list[str]] = {"train": settings.train, "val": settings.val, "test": settings.test}
    for split, paths in lists.items():
        for key in (key for path in paths for key in _listed_keys(path, root)):
            # Paths may start on another machine, so they count from where they first fit.
            endings = [key[start:] for start in range(len(key)) if key[start:] in known]
            if endings or not key:
                splits.setdefault(endings[0] if endings else key, split)
    return {key: splits[key[:end]] for key in labels for end in range(len(key) + 1) if key[:end] in splits}


def _from_yaml(path: Path) -> Settings | None:
    """None for a YAML file that is about something else."""
    if path.stem != "data" and not re.search(rb"names|kpt_shape", path.read_bytes().replace(b"\0", b"")):
        return None
    try:
        content = yaml.load(read_text(path), _Loader)
    except (yaml.YAMLError, *MALFORMED) as error:
        fault = " ".join(str(error).split()) if isinstance(error, yaml.YAMLError) else why(error)
        raise ThermdataError(f"{path} isn't valid YAML: {fault}. Correct it.") from error
    if not isinstance(content, dict) or not {"names", "kpt_shape"} & content.keys():
        return None
    return settings_in(content, str(path))


def _from_classes(classes: Path) -> Settings:
    """A classes.txt, with the joints' names from Label Studio's notes.json beside it."""
    notes = classes.with_name("notes.json")
    names = [line.strip() for line in read_text(classes).splitlines()]
    try:
        categories = read_json(notes)["categories"] if notes.is_file() else []
        joints = {each["id"]: each["keypoints"] for each in categories if "keypoints" in each}
        return Settings.model_validate({"names": names, "kpt_names": joints})
    except MALFORMED as error:
        raise ThermdataError(f"{notes} isn't as Label Studio writes it. Export it again, or remove it.") from error


def _listed_keys(path: str, root: Path) -> list[Key]:
    if not path.endswith(".txt"):
        return [key_of(path)]
    parts = path.replace("\\", "/").split("/")
    for file in (root.joinpath(*parts[start:]) for start in range(len(parts))):
        if file.resolve().is_relative_to(root.resolve()) and file.is_file():
            return [without_suffix(key) for line in read_text(file).splitlines() if (key := key_of(line.strip()))]
    return []


def _unnamed_skeleton(settings: Settings, where: str, notes: Notes) -> Skeleton:
    if (settings.flip_idx or ())[:JOINT_COUNT] not in ((), MIRROR, tuple(range(JOINT_COUNT))):
        raise ThermdataError(
            f"{where}: `flip_idx` shows that the points aren't COCO's, in COCO's order. List their names under "
            "`kpt_names`."
        )
    return unnamed_skeleton(settings.kpt_shape[0] if settings.kpt_shape else JOINT_COUNT, notes)
