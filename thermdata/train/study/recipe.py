"""What a study is asked to compare."""

import tomllib
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from thermdata.propose import DEFAULT_WEIGHTS
from thermdata.support.errors import ThermdataError
from thermdata.train.settings import Settings

MOST_RUNS = 1000

_DEFAULTS = Settings()
_Names = Annotated[list[str], Field(min_length=1)]


class Recipe(BaseModel):
    """Every combination of a model, an augmentation, a loss and `unlabelled` is an arm, trained once with each seed."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: str = Field(default="study", pattern=r"^\w[\w+-]{0,39}$")
    losses: _Names = [_DEFAULTS.loss]
    models: _Names = [DEFAULT_WEIGHTS]
    augmentations: _Names = [_DEFAULTS.augmentation]
    unlabelled: bool | Annotated[list[bool], Field(min_length=1)] = _DEFAULTS.unlabelled
    """Whether arms learn from pseudo-labels too. With both values, each arm is trained both ways."""
    others: list[str] = []
    """Models that aren't trained, but get a row: imported ones, runs, or any other weights."""
    seeds: Annotated[int, Field(ge=1, le=MOST_RUNS)] | Annotated[list[int], Field(min_length=1)] = 3
    """The number of seeds, or a list of them."""
    epochs: int = _DEFAULTS.epochs
    imgsz: int = _DEFAULTS.imgsz
    batch: int | list[int] = _DEFAULTS.batch
    """One batch size for all models, or one for each."""
    learning_rate: float | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a TOML recipe. The name is by default the file's, and a model's path may be relative to it."""
        try:
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise ThermdataError(f"The recipe {path} can't be read: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise ThermdataError(f"The recipe {path} isn't TOML in UTF-8: {error}.") from error
        name = "".join(letter if letter.isalnum() else "-" for letter in path.stem).strip("-")[:40] or "study"
        recipe = cls.of({"name": name} | values, str(path))

        def beside(names: list[str]) -> list[str]:
            return [str(file) if (file := path.parent.absolute() / name).is_file() else name for name in names]

        return recipe.model_copy(update={"models": beside(recipe.models), "others": beside(recipe.others)})

    @classmethod
    def of(cls, values: Mapping[str, Any], source: str = "The recipe") -> Self:
        if unknown := values.keys() - cls.model_fields.keys():
            raise ThermdataError(f"{source} has {min(unknown)!r}, which isn't one of {', '.join(cls.model_fields)}.")
        try:
            recipe = cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            rule = "Use up to 40 letters, digits, _, + and -" if first["loc"][0] == "name" else first["msg"]
            raise ThermdataError(f"{source} has {first['loc'][0]} = {first['input']!r}. {rule}.") from error
        recipe._check(source)
        return recipe

    @property
    def seed_list(self) -> list[int]:
        return list(range(self.seeds)) if isinstance(self.seeds, int) else self.seeds

    @property
    def unlabelled_list(self) -> list[bool]:
        return [self.unlabelled] if isinstance(self.unlabelled, bool) else sorted(set(self.unlabelled))

    def trains_as(self, other: Self) -> bool:
        """Whether both ask for the same runs. Other models can join a study without its being trained again."""
        return self.model_dump(exclude={"others"}) == other.model_dump(exclude={"others"})

    def arms(self) -> list[tuple[str, Settings]]:
        """Each arm's model, and its settings for the first seed."""
        batches = [self.batch] * len(self.models) if isinstance(self.batch, int) else self.batch
        shared = self.model_dump(include={"epochs", "imgsz", "learning_rate"}) | {"seed": min(self.seed_list)}
        return [
            (model, Settings(loss=loss, augmentation=augmentation, batch=batch, unlabelled=unlabelled, **shared))
            for (model, batch), augmentation, loss, unlabelled in product(
                zip(self.models, batches, strict=True), self.augmentations, self.losses, self.unlabelled_list
            )
        ]

    def _check(self, source: str) -> None:
        if isinstance(self.batch, list) and len(self.batch) != len(self.models):
            raise ThermdataError(f"{source} needs one batch for all its models, or one for each.")
        if len(set(self.seed_list)) < len(self.seed_list):
            raise ThermdataError(f"{source} names a seed twice, which would make the intervals too narrow.")
        runs = len(self.losses) * len(self.models) * len(self.augmentations) * len(self.seed_list)
        runs *= len(self.unlabelled_list)
        if runs > MOST_RUNS:
            raise ThermdataError(f"{source} makes {runs:,} runs. A study can have {MOST_RUNS:,}.")
        self.arms()
