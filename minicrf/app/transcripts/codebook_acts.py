"""A codebook's column "acts": the built-in acts, groups and kinds that each code stands for."""

import logging
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from minicrf.schemes import SWDA
from minicrf.schemes.codebook import KIND, THE_REST
from minicrf.schemes.kinds import KINDS
from minicrf.schemes.scheme import loose
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import listed, quoted

log = logging.getLogger("minicrf")

_KIND_CALLED = {name: kind for kind in KINDS for name in (kind, kind + "s")}
_ALSO_NO_KINDS = {"question", "no", "apology"}  # a group, an act, and an act's name
_OTHER_ANSWERS = f'the act "{SWDA.acts["no"].name}", as in "I don\'t know"'


class _Rank(IntEnum):
    """An utterance may meet several words of a codebook. The lowest rank wins, and then the first row."""

    ACT, KIND, GROUP = range(3)


class _Word(NamedTuple):
    code: str
    row: str  # its number, for messages
    text: str


def read(
    entries: Mapping[str, Mapping[str, str]], merged: Mapping[str, str]
) -> tuple[dict[str, frozenset[str]], dict[str, str]]:
    """The `act_sets` and `rules` of a codebook's `Scheme`, from the cells of each code's row.

    In `act_sets`, a kind stands for its own acts. That serves where a model or a table has no kinds.
    """
    words = [_Word(code, cells["row"], text) for code, cells in entries.items() for text in _words(cells)]
    are_kinds, owners = _kinds_among(words), dict[tuple[_Rank, str], str]()
    for word in words:
        for meaning in _meanings(word, word in are_kinds):
            if (other := owners.setdefault(meaning, word.code)) != word.code:
                raise MinicrfError(
                    f"{quoted(word.text)} goes to both {listed([other, word.code])}. Keep one."
                )
    owner, rules = dict[str, str](), dict[str, str]()
    for (rank, name), code in sorted(owners.items(), key=lambda each: each[0][0]):
        for act in KINDS[name].acts if rank == _Rank.KIND else [name]:
            owner.setdefault(act, merged.get(code, code))
        if are_kinds and rank != _Rank.GROUP and name != THE_REST:
            rules[KIND + name if rank == _Rank.KIND else name] = merged.get(code, code)
    return {code: frozenset(act for act in owner if owner[act] == code) for code in owner.values()}, rules


def _words(cells: Mapping[str, str]) -> Iterator[str]:
    """The words of a row's "acts". An act's name is one word, though it has spaces."""
    for part in re.split(r"[,;|\n]", re.sub(r"(?i)\bkinds? ?: ?", KIND, cells.get("acts", ""))):
        yield from [part.strip()] if SWDA.spell(part.strip()) in SWDA.acts else part.split()


def _kinds_among(words: list[_Word]) -> set[_Word]:
    """The words that name kinds. Three kinds have names that also mean something else.

    Those are kinds if they are marked, or if the codebook names another kind without marking it.
    """
    marked = {word: _kind(word) for word in words if word.text.startswith(KIND)}
    bare = {word: kind for word in words if word not in marked and (kind := _kind(word))}
    bare = {word: kind for word, kind in bare.items() if kind not in _ALSO_NO_KINDS & {*marked.values()}}
    are_bare = not _ALSO_NO_KINDS.issuperset(bare.values())
    acts = {word: act for word in words if word not in bare and (act := SWDA.spell(word.text)) in SWDA.acts}
    for no in (word for word, kind in bare.items() if kind == "no"):
        may_be_the_act = any(word.code == no.code or act in KINDS["no"].acts for word, act in acts.items())
        if are_bare and may_be_the_act:
            raise MinicrfError(
                f'in row {no.row}, "no" may be the kind, or {_OTHER_ANSWERS}. '
                f"Write {KIND}no, or the act's name."
            )
        if not are_bare and not may_be_the_act:
            log.warning('In the codebook, "no" is %s. For the kind, write %sno.', _OTHER_ANSWERS, KIND)
    return {*marked, *(bare if are_bare else ())}


def _kind(word: _Word) -> str | None:
    return _KIND_CALLED.get(loose(word.text.removeprefix(KIND)).replace("apologies", "apology"))


def _meanings(word: _Word, is_kind: bool) -> list[tuple[_Rank, str]]:
    """The kind, or each of the acts, that a word stands for."""
    if is_kind and (kind := _kind(word)):
        return [(_Rank.KIND, kind)]
    if (act := SWDA.spell(word.text)) in SWDA.acts or act == THE_REST:
        return [(_Rank.ACT, act)]
    group = loose(word.text).removesuffix("s")
    if acts := [(_Rank.GROUP, act.label) for act in SWDA.acts.values() if act.group == group]:
        return acts
    raise MinicrfError(
        f"row {word.row} has {quoted(word.text)} among its acts, which is no act, group or kind. "
        "`minicrf labels` lists them."
    )
