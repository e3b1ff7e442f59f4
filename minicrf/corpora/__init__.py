"""Labelled corpora, as conversations. Nothing here knows of models."""

from importlib import import_module
from types import ModuleType

from minicrf.corpora import jsonl

CORPORA = ("swda", "mrda", "ami", "dailydialog", "maptask", "persuasion")
CREDITED = (*CORPORA, *jsonl.LICENCES)  # all that a model may have learnt from


def module_of(name: str) -> ModuleType:
    """A corpus's module, which has `SOURCE`, `LICENCE`, `SCHEME`, `LABELS` and `load(data, splits)`."""
    if name not in CORPORA:
        raise ValueError(f"there is no corpus {name!r}; choose from {', '.join(CORPORA)}")
    return import_module(f"{__name__}.{name}")


def licence_of(name: str) -> str:
    """The licence of one of the `CREDITED` corpora, and its title."""
    return jsonl.LICENCES.get(name) or module_of(name).LICENCE
