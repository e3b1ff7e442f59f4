"""The corpora that are kept in one plain form: a zip of train.jsonl, val.jsonl and test.jsonl.

Each line is an utterance, with its `conversation`, `speaker`, `text` and the corpus's own `labels`.
minicrf does not download these. `docs/corpora.md` names their originals.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from minicrf.corpora.archive import members
from minicrf.util.errors import MinicrfError

NAMES = ("circa", "sgd", "multidogo", "nlupp", "hwu64", "ami-pairs", "mrda-pairs", "msdc")
LICENCES = {  # of those that teach a model, and are no edition of another corpus
    "circa": "CC BY-SA 4.0, from Circa",
    "sgd": "CC BY-SA 4.0, from Schema-Guided Dialogue",
    "multidogo": "CDLA-Permissive-1.0, from MultiDoGO",
    "nlupp": "CC BY 4.0, from NLU++",
    "hwu64": "CC BY 4.0, from HWU64",
}
_FILES = {"train": "train.jsonl", "valid": "val.jsonl", "test": "test.jsonl"}
_MAX_BYTES = 100 * 10**6  # the largest file has about 25 MB


class Line(NamedTuple):
    """An utterance with all its labels, and with the earlier ones that it replies to."""

    speaker: str
    text: str
    labels: tuple[str, ...] = ()
    replies_to: tuple[int, ...] = ()  # indices within its conversation
    link_types: tuple[str, ...] = ()  # one for each of those, in AMI: POS, NEG, PART or UNC
    is_action: bool = False  # a move in a game, which is not talk


def load(name: str, split: str, archive: Path | None = None) -> dict[str, list[Line]]:
    """Each conversation of one split, by its id. They come from `archive`, or else from `MINICRF_DATA`."""
    path = archive or _in_data_folder(name)
    conversations: dict[str, list[Line]] = {}
    for _, content in members(path, _FILES[split].__eq__, limit=_MAX_BYTES):
        try:
            for row in map(json.loads, content.splitlines()):
                lists = (tuple(row.get(key, ())) for key in ("labels", "replies_to", "link_types"))
                line = Line._make([row["speaker"], row["text"], *lists, bool(row.get("action"))])
                conversations.setdefault(row["conversation"], []).append(line)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise MinicrfError(f"{_FILES[split]} in {path} is damaged. Make or copy it again.") from error
    if not conversations:
        raise MinicrfError(f"{path} has no utterances in a {_FILES[split]}, so it is not the corpus {name}.")
    return conversations


def _in_data_folder(name: str) -> Path:
    if folder := os.environ.get("MINICRF_DATA"):
        for path in Path(folder, f"{name}.zip"), Path(folder, "more", f"{name}.zip"):
            if path.exists():
                return path
    raise MinicrfError(
        f"minicrf does not download {name}.zip. Make it as docs/corpora.md says, "
        "and name its folder in MINICRF_DATA."
    )
