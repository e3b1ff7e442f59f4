"""Users' files in. Nothing here knows of models.

`folders` finds the files, and `sources` gets each one's bytes and text. A module of `formats` turns them into
a `Table` of records, `layout` makes its rows utterances, and a `Transcript` groups them into conversations.
`reading` drives those steps.
"""

from minicrf import aliases
from minicrf.transcripts.formats import FORMATS

INPUT_FORMATS = tuple(FORMATS)
OUTPUT_FORMATS = ("tsv", "csv", "jsonl", "xlsx", "html")

__getattr__ = aliases.moved_from(__name__)
