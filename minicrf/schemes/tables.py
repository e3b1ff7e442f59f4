"""Schemes that are kept as TSV beside this file, so that anyone can read and correct them.

A row gives a label, its name, its meaning, the roles that may use it, the SwDA acts that it may stand for,
and why. `docs/corpora.md` says how they are used.
"""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from minicrf.schemes import kinds
from minicrf.schemes.scheme import Act, Scheme
from minicrf.schemes.swda import ACTS
from minicrf.util.errors import MinicrfError

FOLDER = Path(__file__).parent
# The kinds that a set of acts can settle, with their acts. oo_co_cc mixes offers with suggestions, so offers
# count as requests here. fc takes in all the talk around a farewell, so closings are left out.
KINDS = {name: kind.acts for name, kind in kinds.KINDS.items() if name not in ("offer", "closing")}
KINDS["request"] |= kinds.KINDS["offer"].acts


@cache
def read_scheme(name: str) -> Scheme:
    """The scheme in NAME.tsv."""
    rows = {row["label"]: row for row in _rows(name)}
    shorthand = {kind.upper(): acts for kind, acts in KINDS.items()} | {"ANY": frozenset(ACTS)}
    return Scheme(
        name,
        {label: Act(label, row["name"], description=row["meaning"]) for label, row in rows.items()},
        roles={label: frozenset(row["roles"].split()) for label, row in rows.items() if row["roles"]},
        act_sets={label: _acts(row["acts"], shorthand, name) for label, row in rows.items()},
    )


def _acts(cell: str, shorthand: Mapping[str, frozenset[str]], table: str) -> frozenset[str]:
    """The acts that a cell lists, less those after "but". ANY is all, and QUESTION those of that kind."""
    meanings = {act: frozenset([act]) for act in ACTS} | dict(shorthand)
    listed, _, excepted = (part.split() for part in cell.partition(" but "))
    if not listed or not {*listed, *excepted} <= meanings.keys():
        raise MinicrfError(f"{FOLDER / table}.tsv has {cell!r} for acts. `minicrf labels` lists the acts.")
    acts = frozenset(act for word in listed for act in meanings[word])
    return acts.difference(*(meanings[word] for word in excepted))


def _rows(name: str) -> list[dict[str, str]]:
    with (FOLDER / f"{name}.tsv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", restval=""))
