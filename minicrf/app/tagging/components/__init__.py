"""What a `Tagger` may have beside the paper's model. `component.py` has their interface.

To add one, subclass `Component` and list it in `STORED`. Nothing in `model/` or `storage/` changes.
"""

from minicrf.app.tagging.components.codebook import Codebook
from minicrf.app.tagging.components.component import Activations, Component
from minicrf.app.tagging.components.flags import English, WholeTurns
from minicrf.app.tagging.components.head import Head
from minicrf.app.tagging.components.kinds import Kinds
from minicrf.app.tagging.components.links import Links
from minicrf.app.tagging.components.logit_adjustment import LogitAdjustment
from minicrf.app.tagging.components.look_ahead import LookAhead
from minicrf.app.tagging.components.roles import Roles
from minicrf.app.tagging.components.segmenter import OwnSegmenter
from minicrf.app.tagging.components.training_rows import TrainingRows

__all__ = [
    "BESIDE",
    "STORED",
    "Activations",
    "Codebook",
    "Component",
    "English",
    "Head",
    "Kinds",
    "Links",
    "LogitAdjustment",
    "LookAhead",
    "OwnSegmenter",
    "Roles",
    "TrainingRows",
    "WholeTurns",
]

# Those that a model file may hold, in the order in which they apply.
STORED: list[type[Component]] = [
    Head,
    Kinds,
    Links,
    LookAhead,
    Codebook,
    Roles,
    LogitAdjustment,
    OwnSegmenter,
    WholeTurns,
    English,
    TrainingRows,
]
# Those that a built-in model keeps in files of their own, by the ends of the files' names.
BESIDE: dict[str, type[Component]] = {"look-ahead": LookAhead, "kinds": Kinds, "links": Links}
