"""The models that have proposed or been scored, each known by the hash of its weights."""

from dataclasses import dataclass

from thermdata.store.database import Database
from thermdata.store.imported import ImportedPredictions


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    sha256: str
    """Of its weights. One that has no file has another unique text here."""
    weights: str | None
    """What to pass as `weights` to use it again; None for an object, and for one that a label file names."""
    labelling: bool = False
    """Whether it is one of the project's labelling models, which serve only to propose. They have no `weights`."""
    imported: bool = False
    """Whether it ran elsewhere, so that the project has its predictions alone. Its name serves as `weights`."""


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.imported = ImportedPredictions(database)

    def __getitem__(self, model_id: int) -> Model:
        return Model(*self._database.execute("SELECT * FROM models WHERE id = ?", [model_id]).fetchone())

    def all(self) -> list[Model]:
        return [Model(*row) for row in self._database.execute("SELECT * FROM models ORDER BY id")]

    def register(self, name: str, sha256: str, weights: str | None) -> Model:
        """The model with these weights, added if new. Every run of Ultralytics writes a best.pt, so names may clash."""
        with self._database.transaction():
            if self._database.value("SELECT 1 FROM models WHERE name = ?", [name]):
                name = f"{name} ({sha256[:6]})"
            self._database.write(
                "INSERT INTO models (name, sha256, weights) VALUES (?, ?, ?) "
                "ON CONFLICT (sha256) DO UPDATE SET weights = coalesce(excluded.weights, weights) "
                "WHERE NOT labelling AND id NOT IN (SELECT model_id FROM runs WHERE model_id IS NOT NULL)",
                [name, sha256, weights],
            )
            return self[self._database.value("SELECT id FROM models WHERE sha256 = ?", [sha256])]
