"""From the kinds' and the links' probabilities to their fields of `Tagged`. An ensemble takes their mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minicrf.app.tagging.components import Activations, Kinds, Links, kinds, links
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.model.batch import UNLABELLED
from minicrf.schemes.corrected_kinds import corrected_kinds
from minicrf.schemes.kinds import KINDS
from minicrf.util.arrays import Array, Indices, bounds_of

Columns = dict[str, list[Any]]  # by a field of `Tagged`, its value for each of T utterances


def columns(pipelines: Sequence[Pipeline], seen: Sequence[Activations], acts: Indices) -> Columns:
    """The fields that these pipelines can fill, from what each has `seen` and from the chosen `acts`."""
    thresholds = [found.thresholds for each in pipelines if (found := each.get(Kinds))]
    if not thresholds:
        return {}
    p, threshold, labels = probabilities(seen), np.mean(thresholds, axis=0), seen[0].labels
    present = kinds.decided(p, threshold, labels, acts)  # (T, 9)
    given = np.flatnonzero(seen[0].batch.labels != UNLABELLED)  # these lose what contradicts their labels
    present[given] &= p[given] >= threshold
    names = kinds.names_of(present)
    for t in given:
        names[t] = corrected_kinds(names[t], frozenset([labels[acts[t]]]))
        present[t] = [kind in names[t] for kind in KINDS]
    asked = np.flatnonzero(present[:, links.CALLING].any(axis=1))
    return {"kinds": names, **_links(pipelines, seen, asked)}


def probabilities(seen: Sequence[Activations]) -> Array:
    """Each kind's probability, (T, 9)."""
    return np.mean([each.kinds for each in seen if each.kinds is not None], axis=0)


def by_name(seen: Sequence[Activations]) -> list[dict[str, float]]:
    """`probabilities`, as a dict for each utterance."""
    p = probabilities(seen)
    values = iter(p.ravel().tolist())  # a list for each row would keep the garbage collector busy
    return [dict(zip(KINDS, values, strict=False)) for _ in range(len(p))]


def _links(pipelines: Sequence[Pipeline], seen: Sequence[Activations], asked: Indices) -> Columns:
    """The links of the utterances `asked`. An answer is an index within its own conversation."""
    linking = [
        (component, own)
        for each, own in zip(pipelines, seen, strict=True)
        if each.get(Kinds) and (component := each.get(Links))
    ]
    if not (linking and len(asked)) or seen[0].is_live:
        return {}
    p = np.mean([component.probabilities(own, asked) for component, own in linking], axis=0)
    distances, confidences = links.decided(p)
    bounds = bounds_of(seen[0].batch.lengths)
    replies = asked - bounds[np.searchsorted(bounds, asked, side="right") - 1] + distances
    answer, confidence = np.full((2, bounds[-1]), None)
    answer[asked[distances > 0]] = replies[distances > 0].tolist()
    confidence[asked[distances >= 0]] = confidences[distances >= 0].tolist()
    return {"answer": answer.tolist(), "answer_confidence": confidence.tolist()}
