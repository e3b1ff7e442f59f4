"""The parts that only some models have: a splitter, a head, a leaning, roles and a codebook."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from minicrf.arrays import Array
from minicrf.model.encoders import encoder_for
from minicrf.model.head import head_shapes
from minicrf.model.model import Model
from minicrf.model.roles import Roles
from minicrf.schemes import Act, Scheme
from minicrf.storage import splitters
from minicrf.storage.checks import checked, strings


def take_apart(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """What they add to the model's header and arrays."""
    header: dict[str, Any] = {}
    arrays = {f"head/{name}": value for name, value in model.head.items()}
    if model.splitter:
        header["splitter"], own = splitters.take_apart(model.splitter, "splitter/")
        arrays |= own
    if model.leaning is not None:
        arrays["leaning"] = model.leaning
    if model.roles:
        allowed = model.roles.scores > -np.inf
        header["roles"] = model.roles.names
        arrays |= {
            "roles/scores": np.where(allowed, model.roles.scores, 0),
            "roles/allowed": allowed.astype(np.int8),
        }
    if book := model.codebook:
        header["codebook"] = {
            "codes": [asdict(act) for act in book.acts.values()],
            "groups": dict(book.groups),
            "roles": {code: sorted(roles) for code, roles in book.roles.items()},
            "merged": dict(book.merged),
        }
    return header, arrays


def added(model: Model, header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    """The model with those of the parts that the file has."""
    K, parts = len(model.labels), dict[str, Any]()
    if "splitter" in header:
        parts["splitter"] = splitters.put_together(header["splitter"], arrays, "splitter/")
    if "head/rarity" in arrays:
        shapes = head_shapes(encoder_for(model.config).size, K)
        parts["head"] = {name: checked(arrays, f"head/{name}", shape) for name, shape in shapes.items()}
    if "leaning" in arrays:
        parts["leaning"] = checked(arrays, "leaning", (K,), largest=50)
    if "roles" in header:
        names = strings(header, "roles")
        scores, allowed = (
            checked(arrays, f"roles/{name}", (len(names), K)) for name in ("scores", "allowed")
        )
        if not allowed.any(axis=1).all():
            raise ValueError("one of its roles has no labels")
        parts["roles"] = Roles(names, np.where(allowed, scores, np.float32(-np.inf)))
    if "codebook" in header:
        parts["codebook"] = _codebook(header["codebook"], model.labels)
    return replace(model, **parts)


def _codebook(stored: dict[str, Any], labels: list[str]) -> Scheme:
    acts = {code["label"]: Act(**code) for code in stored["codes"]}
    groups, merged = dict(stored["groups"]), dict(stored["merged"])
    roles = {code: frozenset(each) for code, each in stored["roles"].items()}
    texts = [text for act in acts.values() for text in asdict(act).values() if text is not None]
    texts += [*groups.values(), *merged.values(), *(role for each in roles.values() for role in each)]
    if not (acts.keys() >= {*labels, *merged.values()} and all(isinstance(text, str) for text in texts)):
        raise ValueError("its codebook does not describe its labels")
    return Scheme("your codebook", {}, roles=roles, merged=merged).with_acts(acts, groups)
