"""Dialogue-act tagging with the speaker-change aware BiLSTM-CRF of Shang et al. (2020).

>>> import minicrf
>>> [tagged.act for tagged in minicrf.load().tag([("A", "Do you like it?"), ("B", "Yes.")])]
['qy', 'ny']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from minicrf import aliases  # noqa: F401
from minicrf.version import __version__ as __version__

if TYPE_CHECKING:
    from minicrf import crf
    from minicrf.conversation import Conversation, Tagged, Utterance
    from minicrf.errors import MinicrfError
    from minicrf.model.tagger import Tagger
    from minicrf.workflows.describing import describe
    from minicrf.workflows.evaluating import evaluate
    from minicrf.workflows.loading import load
    from minicrf.workflows.plotting import plot_confusion, plot_labels, plot_lattice, plot_transitions
    from minicrf.workflows.reading import read
    from minicrf.workflows.reporting import report
    from minicrf.workflows.reproducing import reproduce
    from minicrf.workflows.tagging import tag_files
    from minicrf.workflows.training import train

__all__ = [
    "Conversation",
    "MinicrfError",
    "Tagged",
    "Tagger",
    "Utterance",
    "crf",
    "describe",
    "evaluate",
    "load",
    "plot_confusion",
    "plot_labels",
    "plot_lattice",
    "plot_transitions",
    "read",
    "report",
    "reproduce",
    "tag_files",
    "train",
]

# Names are imported on first use, so that `minicrf --help` waits for neither NumPy nor Numba.
_HOMES = {
    "conversation": ["Conversation", "Tagged", "Utterance"],
    "errors": ["MinicrfError"],
    "model.tagger": ["Tagger"],
    "workflows.describing": ["describe"],
    "workflows.evaluating": ["evaluate"],
    "workflows.loading": ["load"],
    "workflows.plotting": ["plot_confusion", "plot_labels", "plot_lattice", "plot_transitions"],
    "workflows.reading": ["read"],
    "workflows.reporting": ["report"],
    "workflows.reproducing": ["reproduce"],
    "workflows.tagging": ["tag_files"],
    "workflows.training": ["train"],
}


def __getattr__(name: str) -> Any:
    if name == "crf":
        return import_module("minicrf.crf")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"minicrf.{home}"), name)
    raise AttributeError(f"module 'minicrf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
