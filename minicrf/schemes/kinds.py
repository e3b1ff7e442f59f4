"""The nine everyday kinds, after the communicative functions of ISO 24617-2. An utterance has any number.

`kinds.tsv` defines each, and lists the SwDA acts that are of that kind, with the reason.
"""

import csv
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    """Something that an utterance can do, whatever else it does."""

    name: str
    meaning: str
    hard_cases: str
    acts: frozenset[str]


with Path(__file__).with_name("kinds.tsv").open(encoding="utf-8", newline="") as _file:
    KINDS = {
        row["kind"]: Kind(row["kind"], row["meaning"], row["hard_cases"], frozenset(row["acts"].split()))
        for row in csv.DictReader(_file, delimiter="\t", quoting=csv.QUOTE_NONE)
    }
