"""Wildcards on Windows, whose shells leave them to each program.

Click's own expansion reads "call [1].txt" as a pattern for "call 1.txt", and changes arguments that hold
$, % or ~. Here only * and ? are wildcards, since no name on Windows can have them.
"""

import glob
import os
import re
from itertools import pairwise

import click

from .messages import options_of


def expanded(words: list[str], command: click.Command) -> list[str]:
    """A command's arguments, with each pattern replaced by the paths that match it, if there are any."""
    text_options = {
        flag
        for option in options_of(command)
        if not option.is_flag and not isinstance(option.type, click.Path)
        for flag in option.opts
    }
    return [
        each
        for before, word in pairwise(["", *words])
        for each in ([word] if before in text_options else _paths(word))
    ]


def _paths(word: str) -> list[str]:
    if re.match(r"~(?:[/\\]|$)", word):
        word = os.path.expanduser(word)  # noqa: PTH111  (a `Path` would respell the rest)
    if "*" not in word and "?" not in word:
        return [word]
    return sorted(glob.glob(word.replace("[", "[[]"), recursive=True)) or [word]  # noqa: PTH207
