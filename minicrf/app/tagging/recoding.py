"""From a model's labels to a tagger's, which differ if a codebook merges them into its codes."""

from collections.abc import Sequence

import numpy as np

from minicrf.conversation import Utterance
from minicrf.schemes import Scheme
from minicrf.schemes.codebook import KIND, allowed_codes, code_by_kinds, recoded, recoding
from minicrf.schemes.kinds import KINDS
from minicrf.util.arrays import Array, Indices


class Recoding:
    """Each of the model's K labels has a target: an index into `scheme.labels`, or `uncoded`.

    `given` is a codebook to recode by, and `own` the one that the model was trained with.
    """

    def __init__(self, source: Scheme, given: Scheme | None, own: Scheme | None) -> None:
        self.source, self.codebook = source, given or own
        self.codes = recoding(given, source) if given else {}
        self.scheme = recoded(source, given, self.codes) if given and self.codes else source
        self.uncoded, self._index = (
            len(self.scheme.labels),
            {label: k for k, label in enumerate(self.scheme.labels)},
        )
        self.names_kinds = bool(given and given.rules and self.codes)
        self.targets = self._indices([self.codes.get(label, label) for label in source.labels])
        self._rules = (
            given if self.codes else own
        )  # a codebook that maps nothing says nothing of these labels

    def targets_of(self, conversation: Sequence[Utterance]) -> Indices | None:
        """The targets for each utterance, (T, K), if they depend on its role; or else None."""
        if not (self._rules and self._rules.roles):
            return None
        allowed = allowed_codes(self._rules, conversation)
        rows = {codes: self._targets_among(self._rules, codes) for codes in set(allowed)}
        return np.array([rows[codes] for codes in allowed], np.int64).reshape(-1, len(self.targets))

    def merged(self, scores: Array, targets: Indices | None) -> Array:
        """Scores for the model's labels, (T, K), summed for each target. The last column is `uncoded`."""
        merged, every = np.zeros((len(scores), self.uncoded + 1), scores.dtype), np.arange(len(scores))
        for k in range(scores.shape[1]):
            merged[every, self.targets[k] if targets is None else targets[:, k]] += scores[:, k]
        return merged

    def by_kinds(
        self,
        conversations: Sequence[Sequence[Utterance]],
        acts: Indices,
        marginals: Array,
        kinds: Sequence[tuple[str, ...]],
        probabilities: Array,
    ) -> tuple[Indices, Array]:
        """For a codebook that names kinds: each utterance's target, and each target's probability.

        The model gave the `acts`, (T,), with their `marginals`, (T, K), and the `kinds`, with their
        `probabilities`, (T, 9).
        """
        assert self._rules is not None
        book, labels = self._rules, self.source.labels
        allowed = [codes for conversation in conversations for codes in allowed_codes(book, conversation)]
        path, merged = np.empty_like(acts), np.empty((len(acts), self.uncoded + 1), marginals.dtype)
        for codes in set(allowed):
            rows = [t for t, own in enumerate(allowed) if own == codes]
            targets = self._targets_among(book, codes)
            met = [(int(acts[t]), kinds[t]) for t in rows]
            found = {(k, own): code_by_kinds(book, labels[k], own, codes) for k, own in set(met)}
            chosen = {key: self._index[code] if code else targets[key[0]] for key, code in found.items()}
            path[rows] = [chosen[key] for key in met]
            rules = {rule: code for rule, code in book.rules.items() if code in codes}
            merged[rows] = self._shares(rules, targets, marginals[rows], probabilities[rows])
        return path, merged

    def _shares(
        self, rules: dict[str, str], targets: Indices, marginals: Array, probabilities: Array
    ) -> Array:
        """An estimate of each target's probability, (T, uncoded + 1), in the order of the `rules`.

        Acts that are named keep their marginals. Each kind then takes its probability, less that of its
        named acts, from what is left. The other acts divide the rest in proportion.
        """
        labels, every = self.source.labels, np.broadcast_to(targets, marginals.shape)
        is_taken = np.isin(labels, list(rules))  # (K,)
        shares = self.merged(named := marginals * is_taken, every)
        left = np.maximum(1 - shares.sum(axis=1), 0)
        for rule, code in rules.items():
            if kind := KINDS.get(rule.removeprefix(KIND)) if rule.startswith(KIND) else None:
                is_own = np.isin(labels, list(kind.acts))
                own = probabilities[:, list(KINDS).index(kind.name)] - named[:, is_own].sum(axis=1)
                share = np.clip(own, 0, left)
                shares[:, self._index[code]] += share
                left, is_taken = left - share, is_taken | is_own
        others = marginals * ~is_taken
        return shares + self.merged(others * (left / (others.sum(axis=1) + 1e-30))[:, None], every)

    def _targets_among(self, codebook: Scheme, allowed: frozenset[str]) -> Indices:
        """A label whose code is for other roles goes to the code for the rest, if that is allowed."""
        if not self.codes:  # the model's labels are the codes, and its pipeline bans those of other roles
            return (
                self.targets if allowed & {*self.source.labels} else np.full_like(self.targets, self.uncoded)
            )
        own = recoding(codebook, self.source, allowed)
        stays = {label: label for label in self.source.labels if allowed and label not in self.codes}
        return self._indices([own.get(label) or stays.get(label) for label in self.source.labels])

    def _indices(self, labels: Sequence[str | None]) -> Indices:
        return np.array([self.uncoded if label is None else self._index[label] for label in labels])
