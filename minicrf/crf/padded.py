"""The CRF on a padded batch, with start and end scores: the NumPy half of `minicrf.torch`.

The steps that the mask keeps are laid end to end, as the rest of this package wants them. Results and
gradients are then padded again. `minicrf.torch` has checked the shapes, and this checks values.

With the back end "cuda", the emissions are on the GPU, and they and their gradient stay there. Every other
argument is far smaller, and is always NumPy's.
"""

import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd import make_vjp

from minicrf.backends import Backend
from minicrf.crf.inputs import NotANumberError, check_scores
from minicrf.util.arrays import Array, Indices, bounds_of

IGNORE = -100  # PyTorch's and Hugging Face's label for a step that is to be ignored
UNKNOWN = -101  # minicrf's, for a step that is there, but whose label is not known

# A score for each non-empty sequence, and its backward pass: from that score's gradient to those of the
# emissions and the transitions. autograd could find these, but its overhead would exceed the kernels' time.
Scored = tuple[Array, Callable[[Array], Any]]


class Padded:
    """A batch of B sequences, padded to T steps. Any of the last five arrays may be None."""

    def __init__(
        self,
        emissions: Array,  # (B, T, K)
        transitions: Array,  # (K, K)
        start: Array,  # (K,)
        end: Array,  # (K,)
        speaker_change: Array,  # (K, K)
        step_transitions: Array,  # (B, T - 1, K, K)
        tags: Array,  # (B, T)
        mask: Array,  # (B, T)
        speakers: Array,  # (B, T)
        *,
        backend: Backend,
    ) -> None:
        self.backend, self.crf, self.arrays = backend, backend.crf, backend.arrays
        self.B, self.T, self.K = emissions.shape
        self.has_speaker_change, self.per_step = speaker_change is not None, step_transitions is not None
        mask = np.ones((self.B, self.T), bool) if mask is None else _check_mask(mask)
        self.kept, self.lengths = np.flatnonzero(mask), mask.sum(axis=1)
        self.present = self.lengths > 0
        self.bounds = bounds_of(self.lengths[self.present])
        self.firsts, self.lasts = self.bounds[:-1], self.bounds[1:] - 1

        # A sequence's start and end scores are just more emission scores, at its first and last steps.
        _check_parameters(start_transitions=start, end_transitions=end, transitions=transitions)
        self.overflow: NotANumberError | None = None
        self.overflowed = np.zeros(self.B, bool)
        upload = self.arrays.upload
        steps = emissions.reshape(self.B * self.T, self.K).take(upload(self.kept), axis=0)
        self.emissions = self._without_overflow("emissions", steps, self.kept // max(self.T, 1))
        self.emissions[upload(self.firsts)] += upload(start)
        self.emissions[upload(self.lasts)] += upload(end)
        self.tags = None if tags is None else self._check_tags(self.gather(tags))

        self.speaker_changes = np.zeros(max(len(self.kept) - 1, 0), np.int64)
        self.transitions, self.changes = np.array([transitions]), self.speaker_changes
        if speakers is not None:  # Eq. 6
            _check_parameters(speaker_change=speaker_change)
            who = self.gather(speakers)
            self.speaker_changes[who[1:] != who[:-1]] = 1
            self.transitions = np.array([transitions, transitions + speaker_change])
        if self.per_step:  # a matrix for each move, and a spare, since there must be one even with no moves
            moves, indices = self.moves()
            self.transitions = self.transitions[np.append(self.speaker_changes, 0)]
            self.transitions[moves] += self._without_overflow(
                "step_transitions", step_transitions[indices], indices[0]
            )
            self.changes = np.arange(len(self.speaker_changes))

    def gather(self, padded: Array) -> Array:
        """A copy of the kept steps of an array (B, T, ...), end to end."""
        return padded.reshape(self.B * self.T, *padded.shape[2:]).take(self.kept, axis=0)

    def scatter(self, steps: Array, padding: int) -> Array:
        """The reverse of `gather`: (steps, ...) to (B, T, ...), with `padding` under the mask."""
        padded = np.full((self.B * self.T, *steps.shape[1:]), padding, steps.dtype)
        padded[self.kept] = steps
        return padded.reshape(self.B, self.T, *steps.shape[1:])

    def moves(self) -> tuple[Indices, tuple[Indices, Indices]]:
        """The moves within sequences, and each one's index in (B, T - 1): just before the step it reaches."""
        rows, columns = np.divmod(self.kept, self.T)
        moves = np.flatnonzero(rows[1:] == rows[:-1])
        return moves, (rows[moves], columns[moves + 1] - 1)

    def scatter_moves(self, matrices: Array) -> Array:
        """A matrix for each move, put in its place in (B, T - 1, K, K), among zeros."""
        padded = np.zeros((self.B, max(self.T - 1, 0), self.K, self.K), matrices.dtype)
        moves, indices = self.moves()
        padded[indices] = matrices[moves]
        return padded

    def restricted_emissions(self) -> Array:
        """The emissions, with a ban on every label that differs from a known tag."""
        if self.tags is None:
            return self.emissions
        allowed = (self.tags[:, None] == np.arange(self.K)) | (self.tags[:, None] < 0)
        return self.arrays.where(self.arrays.upload(allowed), self.emissions, -np.inf)

    def query(self, function: Callable[..., Any], *more: Any) -> Any:
        """The result of one of `minicrf.crf`'s functions, for the steps end to end."""
        if self.overflow:
            raise self.overflow
        scores = self.restricted_emissions(), self.transitions, self.changes
        return function(*scores, *more, lengths=self.lengths, backend=self.backend)

    def differentiate(self, name: str) -> tuple[Array, Callable[[Array], list[Array]]]:
        """Each sequence's log_likelihood, log_partition or entropy (B,), and its backward pass.

        The backward pass takes the result's gradient. It returns a gradient for each of the constructor's
        first six arguments that is not None.
        """
        result = np.zeros(self.B, self.emissions.dtype)
        if not len(self.kept):
            return result, lambda _: self._put_back(self.emissions, np.zeros_like(self.transitions))
        result[self.present], vjp = getattr(self, f"_{name}")()
        if self.overflow:  # as with any PyTorch loss, a NaN tells GradScaler to skip the step
            warnings.warn(f"{self.overflow}, so that sequence's result is NaN", stacklevel=1)
            result[self.overflowed] = np.nan
        elif result.min() == -np.inf:
            reason = "break a constraint or meet a score of -inf, so their log-likelihood is -inf"
            warnings.warn(f"The tags of sequence {result.argmin()} {reason}", stacklevel=1)

        def backward(d_result: Array) -> list[Array]:
            factors = np.where(self.overflowed, np.nan, d_result.astype(np.float64))
            return self._put_back(*vjp(factors[self.present]))

        return result, backward

    def _log_likelihood(self) -> Scored:
        """Where tags are unknown, Eq. 1's numerator is a sum too: over the paths through those known."""
        assert self.tags is not None
        chain = self.transitions, self.changes, self.bounds
        every = self.crf.Lattice(self.emissions, *chain)
        self._check_possible(every.log_partitions)
        if self.tags.min() < 0:
            self._check_ignored_tags(self.tags)
            agreeing = self.crf.Lattice(self.restricted_emissions(), *chain)
            numerators = agreeing.log_partitions

            def observed_minus_expected(d_result: Array) -> Any:
                return map(operator.sub, agreeing.backward(d_result), every.backward(d_result))
        else:
            numerators = self.crf.path_score(self.emissions, *chain, self.tags)

            def observed_minus_expected(d_result: Array) -> Any:
                gradients = every.backward(-d_result)
                self.crf.count_path(*gradients, self.changes, self.bounds, self.tags, d_result)
                return gradients

        return numerators - every.log_partitions, observed_minus_expected

    def _log_partition(self) -> Scored:
        lattice = self.crf.Lattice(self.restricted_emissions(), self.transitions, self.changes, self.bounds)
        self._check_possible(lattice.log_partitions)
        return lattice.log_partitions, lattice.backward

    def _entropy(self) -> Scored:
        def entropy(emissions: Array, transitions: Array) -> Array:
            entropies, log_partitions = self.crf.entropy(emissions, transitions, self.changes, self.bounds)
            self._check_possible(log_partitions)
            return entropies

        vjp, entropies = make_vjp(entropy, (0, 1))(self.restricted_emissions(), self.transitions)
        return entropies, vjp

    def _check_possible(self, log_partitions: Array) -> None:
        if not log_partitions.min() > -np.inf:
            row = np.flatnonzero(self.present)[log_partitions.argmin()]
            raise ValueError(f"every path in sequence {row} is banned, by a constraint or a score of -inf")

    def _put_back(self, d_emissions: Array, d_transitions: Array) -> list[Array]:
        """The gradients of the arguments, from those of `self.emissions` and `self.transitions`."""
        upload, download = self.arrays.upload, self.arrays.download
        d_padded = self.arrays.zeros((self.B * self.T, self.K), self.emissions.dtype)
        d_padded[upload(self.kept)], d_transitions = d_emissions, download(d_transitions)
        at_changes = d_transitions[:-1][self.speaker_changes == 1] if self.per_step else d_transitions[1:]
        gradients = [
            d_padded.reshape(self.B, self.T, self.K),
            d_transitions.sum(axis=0),
            download(d_emissions[upload(self.firsts)].sum(axis=0)),
            download(d_emissions[upload(self.lasts)].sum(axis=0)),
            # With no speakers this is 0. It is not None, which DistributedDataParallel would refuse.
            at_changes.sum(axis=0) if self.has_speaker_change else None,
            self.scatter_moves(d_transitions) if self.per_step else None,
        ]
        return [d.astype(self.emissions.dtype, copy=False) for d in gradients if d is not None]

    def _without_overflow(self, name: str, scores: Array, sequences: Indices) -> Array:
        """`scores`, with each NaN or +inf set to 0, and its row's entry of `sequences` marked as overflowed.

        Mixed precision overflows now and then by design. float64 does not, so there it is an error.
        """
        try:
            return check_scores(name, scores)
        except NotANumberError as error:
            if scores.dtype == np.float64:
                raise
            self.overflow, is_bad = error, ~self.arrays.download(scores < np.inf)
            self.overflowed[sequences[is_bad.reshape(len(scores), -1).any(axis=1)]] = True
            return self.arrays.where(scores < np.inf, scores, 0)

    def _check_tags(self, tags: Array) -> Indices:
        tags = tags.astype(np.int64, copy=False)
        wrong = np.flatnonzero(((tags < 0) & (tags != UNKNOWN) & (tags != IGNORE)) | (tags >= self.K))
        if len(wrong):
            row, step = divmod(self.kept[wrong[0]], self.T)
            raise ValueError(
                f"tags holds {tags[wrong[0]]} at step {step} of sequence {row}, "
                f"but must be in 0..{self.K - 1}, or minicrf.torch.UNKNOWN"
            )
        return tags

    def _check_ignored_tags(self, tags: Indices) -> None:
        """Catch Hugging Face's labels with its `attention_mask`, which keeps the steps labelled -100.

        Those steps would count as words with unknown tags, which is a different model. A mask with gaps has
        already left out what is not a word, so the -100s that it keeps are taken as unknown.
        """
        ignored = tags == IGNORE
        starts, ends = self.kept[self.firsts] % self.T, self.kept[self.lasts] % self.T
        is_padding = (ends - starts + 1 == np.diff(self.bounds)) & ((starts == 0) | (ends == self.T - 1))
        if not ignored.any() or not is_padding.all():
            return
        message = (
            f"tags holds {IGNORE} at steps that the mask keeps. To skip those steps, pass "
            f"`mask=tags != {IGNORE}`. If their tags are unknown, set them to minicrf.torch.UNKNOWN"
        )
        # Special tokens are at both ends of a sequence, or at one end of every sequence of a batch.
        at_ends = ignored[self.firsts].all(), ignored[self.lasts].all()
        if not ignored.all() and (all(at_ends) or (any(at_ends) and len(self.firsts) >= 4)):
            raise ValueError(message)
        warnings.warn(message, stacklevel=1)


def _check_parameters(**parameters: Array) -> None:
    """Raise an error that names the first of the layer's parameters to hold NaN or +inf."""
    for name, scores in parameters.items():
        try:
            check_scores(name, scores)
        except NotANumberError as error:
            cause = "Either training diverged, or it was never set: `reset_parameters` does that"
            raise NotANumberError(f"the layer's {error}. {cause}") from None


def _check_mask(mask: Array) -> Array:
    if mask.dtype == bool:
        return mask
    wrong = mask[(mask != 0) & (mask != 1)]
    if len(wrong):
        raise ValueError(f"mask must hold 1 for a step and 0 for padding, not {wrong[0]}")
    return mask == 1
