"""Origins between the store, which knows a model by its id, and files, which know it by its name and hash."""

from collections.abc import Sequence
from functools import cache

from thermdata.formats.origins import MANUAL, Origins, PersonOrigin
from thermdata.store import Aid, Frame, Origin, Project, Proposal, Provenance
from thermdata.store.learning import LABELLING_MODEL
from thermdata.store.provenance import aids_in
from thermdata.support.names import readable


class OriginWriter:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._models = {model.id: model for model in project.models.all()}
        self._starts = project.learning.starts()

    def of_labels(self, frames: Sequence[Frame]) -> list[Origins]:
        """Of each done frame's accepted label."""
        ids, labels = [frame.accepted_id for frame in frames], self._project.labels
        return list(map(cache(self._of_label), labels.provenance(ids), labels.aids(ids)))

    def of_proposal(self, proposal: Proposal) -> Origins:
        models = self._hashes({proposal.model_id}) | self._hashes({self._starts.get(proposal.model_id)})
        return Origins.of_proposal(len(proposal.predictions), models)

    def _of_label(self, provenance: tuple[Provenance, ...], aids: frozenset[Aid]) -> Origins:
        # Another project doesn't know which weights a labelling model descends from.
        aids |= {Aid(Origin.MODEL, self._starts[aid.model_id]) for aid in aids if aid.model_id in self._starts}
        people = tuple(
            PersonOrigin(
                one.origin, self._name(one.model_id), () if one.origin == MANUAL else one.touched, one.accepted
            )
            for one in provenance
        )
        named = sorted(((aid.origin.value, self._name(aid.model_id)) for aid in aids), key=str)
        return Origins(people, tuple(named), self._hashes({aid.model_id for aid in aids | aids_in(provenance)}))

    def _name(self, model_id: int | None) -> str | None:
        return self._models[model_id].name if model_id else None

    def _hashes(self, model_ids: set[int | None]) -> dict[str, str]:
        return {self._models[one].name: self._models[one].sha256 for one in sorted(filter(None, model_ids))}


class OriginReader:
    """Enters the models that files name. Their hashes make them the same models when their weights are used here."""

    def __init__(self, project: Project) -> None:
        self._project, self._ids = project, dict[str, int]()

    def provenance(self, origins: Origins) -> list[Provenance]:
        return [
            Provenance(_origin(one.origin), self.model_id(origins, one.model), one.touched, one.accepted)
            for one in origins.people
        ]

    def aids(self, origins: Origins) -> frozenset[Aid]:
        aids = frozenset(Aid(_origin(origin), self.model_id(origins, model)) for origin, model in origins.aids)
        # A label of nobody has no provenance, and would count as imported if it had no aids either.
        return aids if aids or origins.people else frozenset({Aid(Origin.MANUAL)})

    def model_id(self, origins: Origins, name: str | None) -> int | None:
        if name is None:
            return None
        if (digest := origins.models[name]) not in self._ids:
            if name.startswith(LABELLING_MODEL):  # This project numbers its own.
                name = f"imported {name}"
            self._ids[digest] = self._project.models.register(readable(name), readable(digest), None).id
        return self._ids[digest]


def _origin(name: str) -> Origin:
    """A later release may know more."""
    try:
        return Origin(name)
    except ValueError:
        return Origin.UNKNOWN
