"""The look-ahead correction, for live tagging. `rebuild/look_ahead.py` trains it.

The network has always seen what comes after an utterance, so live it misreads the silence after the latest.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from minicrf.app.tagging.components.component import Activations, Component
from minicrf.model.model import Model
from minicrf.storage import archives
from minicrf.storage.checks import checked
from minicrf.storage.compact import in_fewer_bits
from minicrf.storage.models import Attachments
from minicrf.util.arrays import Array

FORMAT = 1  # of its own file, which differs from other components'


@dataclass(frozen=True, eq=False)
class LookAhead(Component):
    """A second Eq. 3, which predicts what the talk to come would add to the latest utterance's emissions."""

    W: Array  # (2H, K)
    b: Array  # (K,)

    def emissions(self, seen: Activations) -> Array | None:
        if not seen.is_live:
            return None
        added = np.zeros((len(seen.v), len(self.b)), np.float32)
        added[-1] = seen.backend.arrays.download(seen.v)[-1] @ self.W + self.b
        return added

    def serialize(self) -> Attachments:
        return Attachments({}, {"look_ahead/W": self.W, "look_ahead/b": self.b})

    @classmethod
    def deserialize(cls, stored: Attachments, model: Model) -> Self | None:
        return cls._of(stored.arrays, "look_ahead/", model) if "look_ahead/W" in stored.arrays else None

    def save(self, path: Path) -> None:
        archives.write(path, "foresight", FORMAT, {}, in_fewer_bits({"W": self.W, "b": self.b}))

    @classmethod
    def load(cls, path: Path, model: Model) -> Self:
        with archives.read(path, "foresight", FORMAT) as (_, arrays):
            return cls._of(arrays, "", model)

    @classmethod
    def _of(cls, arrays: dict[str, Array], prefix: str, model: Model) -> Self:
        shape = model.parameters["emission.W"].shape
        return cls(checked(arrays, f"{prefix}W", shape), checked(arrays, f"{prefix}b", shape[1:]))
