"""Tables that minicrf has written: the columns that it adds, and how they are known when they come back."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from minicrf.app.transcripts.layout import kinds
from minicrf.app.transcripts.table import Cell, Row, Table, as_label, as_text, is_blank, key
from minicrf.schemes import RECOGNISABLE
from minicrf.schemes.scheme import loose

ADDED = ("act", "act_name", "group", "confidence", "runner_up")
IDENTITY = ("row_id", "spoken_order")  # by these, labels and the order of speaking survive a spreadsheet
OF_KINDS = ("kinds", "model_kinds")  # only a model that has kinds adds these
OF_LINKS = ("answer_row_id", "answer_confidence")  # and only one that has links these
# An "act" that differs from "model_act" is a person's, as are "kinds" that differ from "model_kinds".
OURS = (*ADDED, "kinds", "model_act", "model_kinds", *OF_LINKS, *IDENTITY)
PREFIX = "minicrf_"  # goes before a column of ours whose name the user's table has taken
SHEET, WARNINGS_SHEET = "Tagged", "Warnings"  # the titles of the sheets that minicrf writes
UNKNOWN_SPEAKER = "(unknown)"  # written where a blank would mean "as above"
_MARKS = ("act", "spoken_order")
_DOCUMENT = re.compile(r"(?i)\.[a-z]\w{1,7}\Z|\Astandard input\Z")
_RECORDING = re.compile(r"(?i)\.(?:wav|mp[34]|m4a|flac|ogg|opus|aac|wma|sph|mov|avi|mkv|webm)\Z")
_OF_A_PLAY = re.compile(r"(?i)(?:act\s*)?(?:\d+|[iv]+)")  # where "act" heads no dialogue acts
_FAILED = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0|CALC|SPILL)!)|Err:5\d\d")
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+](?:\d*[.,])?\d+(?:[eE][-+]?\d+)?\Z)[-+=@])")


def our_columns(header: Sequence[str]) -> dict[str, int]:
    """Where each of `OURS` is, in a table that was tagged before. Its user may add, move or drop columns.

    A sheet to label on may have only `IDENTITY`.
    """
    if "spoken order" in map(str.casefold, header):  # its headings were retyped as words
        header = [name.replace(" ", "_") for name in header]
    if "_" not in "".join(header):  # as in nearly every row of speech
        return {}
    names = [re.sub(f"^(?:{PREFIX})+", "", name.strip()) for name in header]
    by_prefixes = sorted(range(len(names)), key=lambda at: header[at].count(PREFIX))  # ours has the most
    indices = {names[at].casefold(): at for at in by_prefixes}
    indices |= {names[at]: at for at in by_prefixes}  # our "group" counts before the user's "Group"
    ours = {name: indices[name] for name in ADDED if indices.get(name, -1) >= indices.get("act", len(header))}
    newer = {name: indices[name] for name in ("model_act", *IDENTITY) if name in indices}
    if "spoken_order" in newer or (len(newer) == 2 and ours):
        return (ours if len(ours) > 1 or "model_act" in newer else {}) | newer | _pairs(header, indices)
    if "act_name" in ours or "runner_up" in ours:  # a "row_id" before them is the user's own
        newer = {name: at for name, at in newer.items() if at > ours["act"]}
        return ours | newer | _pairs(header, indices)
    return {}


def _pairs(header: Sequence[str], indices: dict[str, int]) -> dict[str, int]:
    """Where `OF_KINDS` and `OF_LINKS` are, given the `indices` of the header's names without their prefixes.

    A user may well have a column "kinds". So it is ours only beside "model_kinds", with the same prefix.
    """
    found = {}
    for common, rare in OF_KINDS, OF_LINKS[::-1]:
        if (at := indices.get(rare)) is not None:
            found[rare] = at
            if common in indices and header[indices[common]].count(PREFIX) == header[at].count(PREFIX):
                found[common] = indices[common]
    return found


def is_our_header(header: Sequence[str]) -> bool:
    return bool(our_columns(header))


def tag_columns(table: Table) -> dict[str, int]:
    """`our_columns`, if the table has a column of acts, and otherwise nothing.

    A column "act" counts even if its user has deleted our other columns, unless it numbers a play's acts.
    """
    indices = {key(name.removeprefix(PREFIX)): at for at, name in enumerate(table.columns)}
    ours = our_columns(table.columns)
    if "act" not in ours and "act" in indices:
        cells = (as_label(row[indices["act"]]) for row in table.rows[:500])
        if "confidence" in indices or not all(_OF_A_PLAY.fullmatch(cell) for cell in cells if cell):
            ours["act"] = indices["act"]
            if indices.get("confidence", -1) > indices["act"]:
                ours["confidence"] = indices["confidence"]
            if indices.get("group") == indices["act"] + 1 and "confidence" in ours:
                ours["group"] = indices["group"]
    if "act" not in ours or ours["act"] in table.roles.values():
        return {}
    at = indices.get("kinds", -1)  # if "model_kinds" was deleted, its cells must show what it is
    if "model_kinds" not in ours and at > ours["act"] and at not in table.roles.values():
        ours |= {"kinds": at} if any(table.texts(at)) and kinds.has_only_kinds(table, at) else {}
    return ours


def label_column(table: Table) -> int | None:
    """The column of a person's labels: the one that the user named, or else one called "label"."""
    named = (at for at, name in enumerate(table.columns) if key(name) == "label")
    return table.roles.get("label", next((at for at in named if at not in table.roles.values()), None))


def as_labels(table: Table, at: int | None) -> list[str | None]:
    """A column's cells as labels, or a None for each row if there is no such column."""
    if at is None:
        return [None] * len(table.rows)
    tidied = cache(as_label)  # a million rows have few distinct labels
    return [tidied(cell) if type(cell := row[at]) is str else as_label(cell) for row in table.rows]


def is_failed_formula(label: str | None) -> bool:
    return label is not None and _FAILED.fullmatch(label) is not None


def labels(table: Table, at: int | None, corrections: dict[int, str]) -> list[str | None]:
    """Each row's label in the column `at`, or else its corrected act. A formula that failed gives none."""
    typed = as_labels(table, at)
    failed = set(filter(is_failed_formula, set(typed)))
    typed = [None if label in failed else label for label in typed]
    for row, correction in corrections.items():
        typed[row] = typed[row] or correction
    return typed


def acts_and_corrections(table: Table) -> tuple[list[str | None], dict[int, str]]:
    """The act that the model gave each row; and by row, those in the column "act" that a person put there."""
    ours = tag_columns(table)
    typed = as_labels(table, ours.get("act"))
    if "model_act" in ours:
        acts = as_labels(table, ours["model_act"])
    else:
        acts = _acts_by_name(typed, as_labels(table, ours.get("act_name")))
    if typed == acts:
        return acts, {}
    corrections = {
        row: label
        for row, (label, act) in enumerate(zip(typed, acts, strict=True))
        if label != act and label and loose(label) != loose(act or "") and not is_failed_formula(label)
    }
    return [act if label else None for label, act in zip(typed, acts, strict=True)], corrections


def _acts_by_name(typed: list[str | None], names: list[str | None]) -> list[str | None]:
    """The model's acts in a table with no "model_act", given its columns "act" and "act_name".

    A person who retypes an act leaves the old act's name beside it, so the name tells what the model said.
    """
    pairs = Counter((act, name) for act, name in zip(typed, names, strict=True) if act and name)
    by_name: dict[str | None, str] = {}
    for (act, name), count in pairs.most_common():
        if count > 1:
            by_name.setdefault(name, act)
    if sum(count for (act, name), count in pairs.items() if act == name) > pairs.total() / 2:
        by_name = {name: name for _, name in pairs}  # a user's own labels, which have no other names
    for scheme in RECOGNISABLE:
        known = {act.name: act.label for act in scheme.acts.values()}
        if sum(count for (act, name), count in pairs.items() if known.get(name) == act) >= pairs.total() / 2:
            by_name.update(known.items())
    return [by_name.get(name, act) for act, name in zip(typed, names, strict=True)]


def file_column(table: Table) -> int | None:
    """In a table that was made of several files, the column that says which each row came from."""
    names = [name.strip().casefold() for name in table.columns]
    named = [at for at, name in enumerate(names) if re.fullmatch(f"(?:{PREFIX})*file", name)]
    if not named:
        return None
    at = max(named, key=lambda at: len(names[at]))  # ours has a prefix if the user's has taken the name
    files = [as_text(row[at]) for row in table.rows if not is_blank(row[at])]
    kinds = set(files)
    if names[at] != "file":
        return at
    if len(files) <= len(table.rows) / 2 or any(map(_RECORDING.search, kinds)):
        return None  # the user's own, which names attachments or clips
    are_documents, recur = all(map(_DOCUMENT.search, kinds)), len(kinds) < len(files)
    if is_our_header(table.columns) or {"act", "confidence"} <= set(names):
        return at if are_documents or recur else None
    return at if are_documents and recur and len(kinds) > 1 else None  # our other columns were deleted


def stale_columns(table: Table, with_kinds: bool = False) -> set[int]:
    """The columns that an earlier run added, and that tagging the table again replaces.

    Some of our names alone, such as "act" and "act_name", may head the user's own coding. Those stay.
    So does a column "kinds" that was edited, unless the new table is `with_kinds`, and takes the edits over.
    """
    ours = our_columns(table.columns)
    is_sure = "label" in table.roles or "model_act" in ours or ours.keys() >= set(ADDED)
    stale = {at for name, at in ours.items() if is_sure or name in (*IDENTITY, *OF_KINDS, *OF_LINKS)}
    stale -= {ours[name] for name in OF_KINDS if name in ours and not kinds.has_only_kinds(table, ours[name])}
    if not with_kinds and kinds.edits(table, ours):
        stale.discard(ours["kinds"])
    return stale - set(table.roles.values())


def guard(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula.

    A real apostrophe before "=" gets another too, so that `unguard` is the exact inverse.
    """
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def may_be_guarded(rows: Sequence[Row]) -> bool:
    """Whether one of these first rows is a header with our column of acts, or of order."""
    return any(as_text(cell).strip().removeprefix(PREFIX) in _MARKS for row in rows for cell in row)


def unguarded(grid: Sequence[Row], surely: bool) -> list[list[Cell]]:
    """The cells without their guards.

    A spreadsheet that saves a table again keeps those, but drops the sign that it was `surely` guarded.
    It is then taken for guarded unless most of its formulas are bare, as they are in a table from a pipe.
    """
    formulas = (cell for row in grid for cell in row if isinstance(cell, str) and _FORMULA.match(cell))
    is_guarded = Counter(cell.startswith("'") for cell in formulas)
    if not is_guarded[True] or (is_guarded[False] > is_guarded[True] and not surely):
        return list(map(list, grid))
    return [[unguard(cell) if isinstance(cell, str) else cell for cell in row] for row in grid]
