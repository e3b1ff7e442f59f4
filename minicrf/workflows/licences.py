"""What a model has learnt from, and so what it may be used for. It all follows from the model's record."""

from collections.abc import Iterator
from typing import Any

from minicrf.corpora import CORPORA, module_of
from minicrf.model.model import Model
from minicrf.training.pretrained import REPOSITORIES

# The keys of a record that a model passes on to one that starts from it.
INHERITED = ("data", "fingerprint", "base", "teacher")


def corpora_in(record: dict[str, Any]) -> list[str]:
    """The corpora that a run trained on: its "data" is such as "swda", or "swda + ami" for a mixture."""
    return [name for name in str(record.get("data")).split(" + ") if name in CORPORA]


def licences(model: Model) -> list[str]:
    """The licence of each corpus that the model, its base or its teacher learnt from, and its encoder's."""
    learnt = {name for record in _ancestry(model.training) for name in corpora_in(record)}
    found = [module_of(name).LICENCE for name in CORPORA if name in learnt]
    if encoder := model.config.pretrained:
        found.append(
            f"Apache-2.0, from {encoder}" if encoder in REPOSITORIES.values() else f"that of {encoder}"
        )
    return found


def is_open(model: Model) -> bool:
    """Whether it has learnt from no corpus that forbids commercial use."""
    return not any("non-commercial" in licence for licence in licences(model))


def _ancestry(record: Any) -> Iterator[dict[str, Any]]:
    if isinstance(record, dict):
        yield record
        yield from _ancestry(record.get("base"))
        yield from _ancestry(record.get("teacher"))
