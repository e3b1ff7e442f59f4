"""What a user's labels come with: a codebook, and roles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from minicrf.adaptation import roles
from minicrf.arrays import Array
from minicrf.conversation import Conversation
from minicrf.model.model import Model
from minicrf.model.roles import Roles, places_among
from minicrf.schemes import Scheme


class Coding(NamedTuple):
    codebook: Scheme | None
    roles: list[str]  # empty if there are none

    def allowed(self, labels: Sequence[str], conversations: Sequence[Conversation]) -> Array:
        """Whether the codebook lets each role use each label, (roles, K). It raises if a row breaks that."""
        return roles.by_codebook(self.roles, labels, conversations, self.codebook)

    def given_to(self, model: Model, conversations: Sequence[Conversation]) -> Model:
        """The model with the codebook, and with each role kept from the labels that it never has here."""
        model = replace(model, codebook=self.codebook or model.codebook)
        if not self.roles:
            return model
        pairs = [
            (place, model.labels.index(u.label))
            for each in conversations
            for u, place in zip(each, places_among(self.roles, each.utterances), strict=True)
            if u.label
        ]
        allowed = roles.learnt(self.allowed(model.labels, conversations), *np.array(pairs).T)
        if allowed.all():
            return model
        return replace(model, roles=Roles(self.roles, np.where(allowed, 0, -np.inf).astype(np.float32)))
