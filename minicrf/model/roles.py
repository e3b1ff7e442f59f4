"""Who may use which label. A teacher's codes are not for students."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minicrf.arrays import Array, Indices
from minicrf.conversation import Utterance
from minicrf.schemes.scheme import as_role

OTHERS = ""  # the role of the speakers who have none of the named ones, beside some who do
UNKNOWN = -1


@dataclass(frozen=True)
class Roles:
    """What each role adds to the emissions. It is -inf for a label that the role never gets."""

    names: list[str]  # as `as_role` spells them
    scores: Array  # (roles, K)

    def emissions(self, places: Indices) -> Array:
        """What to add for utterances with these roles, (T, K). An unknown role adds nothing."""
        return np.where(places[:, None] == UNKNOWN, 0, self.scores[places]).astype(np.float32)


def places_among(names: Sequence[str], conversation: Sequence[Utterance]) -> Indices:
    """Each utterance's role, or else its speaker, as a place among the names: (T,)."""
    known = {name: place for place, name in enumerate(names) if name != OTHERS}
    found = {
        (role, speaker): known.get(as_role(role), known.get(as_role(speaker), UNKNOWN))
        for role, speaker in {(u.role, u.speaker) for u in conversation}
    }
    if OTHERS in names and any(place != UNKNOWN for place in found.values()):
        others = names.index(OTHERS)
        found |= {who: others for who, place in found.items() if place == UNKNOWN and who[1] is not None}
    return np.array([found[u.role, u.speaker] for u in conversation], np.int64)
