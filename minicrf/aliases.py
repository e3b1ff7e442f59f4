"""The old names of what has moved, so that programs and handed-out notebooks keep working."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

MOVED = {
    "minicrf.acts": "minicrf.schemes.swda",
    "minicrf.evaluation.paper": "minicrf.reproduction.paper",
    "minicrf.evaluation.rows": "minicrf.reproduction.rows",
    "minicrf.evaluation.runs": "minicrf.storage.runs",
    "minicrf.model.file": "minicrf.storage.models",
    "minicrf.training.bundle": "minicrf.storage.bundle",
    "minicrf.model.network:word_vectors": "minicrf.model.encoders.words",
    "minicrf.transcripts:read": "minicrf.workflows.reading",
    "minicrf.training.state:CHECKPOINT_FORMAT": "minicrf.storage.checkpoints",
    "minicrf.training.state:load_checkpoint": "minicrf.storage.checkpoints",
    "minicrf.training.state:resume": "minicrf.storage.checkpoints",
    "minicrf.training.state:save_checkpoint": "minicrf.storage.checkpoints",
}


def moved_from(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that is still there, but has lost some names to another."""

    def find(name: str) -> Any:
        if f"{module}:{name}" not in MOVED:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(MOVED[f"{module}:{name}"]), name)

    return find


class Aliases:
    """Python asks this for a module that it has not found, and gets the one that took its place."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, origin=MOVED[name]) if name in MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])

    def get_code(self, name: str) -> Any:
        """For `python -m`."""
        spec: Any = find_spec(MOVED[name])
        return spec.loader.get_code(spec.name)


sys.meta_path.append(Aliases())
