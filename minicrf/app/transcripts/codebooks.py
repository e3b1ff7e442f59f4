"""Reading a codebook: a table with a row for each of a user's codes. `docs/codebooks.md` has its columns."""

import logging
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from minicrf.app.transcripts import codebook_acts, frames, grids
from minicrf.app.transcripts.formats import refi_codes
from minicrf.app.transcripts.layout.columns import TITLE_ROWS
from minicrf.app.transcripts.table import Row, as_label, as_text, is_blank, key
from minicrf.schemes import Act, Scheme
from minicrf.schemes.scheme import as_role, loose
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import listed, printable, quoted

log = logging.getLogger("minicrf")

MAX_CODES = 1000
_HEADINGS = {  # the likeliest first
    "code": "code label tag codes labels act codename name category id",
    "name": "name codename actname title fullname longname label",
    "meaning": "meaning description definition meanings explanation",
    "group": "group category family theme parent",
    "roles": "roles role speaker speakers who usedby",
    "examples": "examples example",
    "into": "mergeinto mergedinto merge into mergewith mapto mapsto mappedto sameas recode recodeas to",
    "acts": "acts builtinacts dialogueacts swdaacts from",
}
_ANYONE = {"any", "anyone", "all", "both", "either", "everyone", "*", "-"}
Entry = dict[str, str]  # a row's cells, by the keys of _HEADINGS; and under "row", its number


def of(source: Any) -> Scheme:
    """The codebook in a file or a DataFrame."""
    if isinstance(source, Scheme):
        return source
    if frames.is_frame(source):
        return from_rows(frames.as_rows(source), "the codebook")
    read = refi_codes.codebook_rows if Path(source).suffix.lower() in (".qdc", ".qdpx") else grids.read
    return from_rows(read(Path(source)), printable(str(source)))


def from_rows(grid: Sequence[Row], name: str) -> Scheme:
    """The codebook in these cells. `name` is for messages."""
    try:
        entries = _entries(grid, name)
        merged = _merges(entries)
        own = {code: entry for code, entry in entries.items() if code not in merged}
        own |= {code: {"code": code} for code in merged.values() if code not in own}
        groups: dict[str, str] = {}  # each under its first spelling
        acts = {
            code: Act(
                code,
                entry.get("name", code),
                groups.setdefault(loose(group).rstrip(".:"), group)
                if (group := entry.get("group"))
                else None,
                entry.get("meaning", "").rstrip("."),
                entry.get("examples", ""),
            )
            for code, entry in own.items()
        }
        act_sets, rules = codebook_acts.read(entries, merged)
    except MinicrfError as error:
        raise MinicrfError(f"{name}: {error}") from error
    merged |= {entries[code]["name"]: into for code, into in merged.items() if "name" in entries[code]}
    book = Scheme(
        "your codebook", {}, roles=_roles(entries, merged), act_sets=act_sets, merged=merged, rules=rules
    )
    return book.with_acts(acts, {})


def _entries(grid: Sequence[Row], name: str) -> dict[str, Entry]:
    top, indices = _header(grid)
    headings = grid[top] if top >= 0 else []
    if others := [
        as_text(cell) for at, cell in enumerate(headings) if at not in indices.values() and key(cell)
    ]:
        log.info("%s: not using %s.", name, listed(others))
    entries: dict[str, Entry] = {}
    spellings: dict[str, str] = {}
    for number, row in enumerate(grid[top + 1 :], top + 2):
        cells = {kind: row[at] for kind, at in indices.items() if at < len(row) and not is_blank(row[at])}
        entry = {
            kind: as_text(cell).strip() if kind in ("examples", "roles", "acts") else as_label(cell) or ""
            for kind, cell in cells.items()
        }
        if "code" not in entry and entry.keys() - {"group"}:  # a group's name alone is a heading
            raise MinicrfError(f"row {number} has no code. Give it one, or delete the row.")
        if code := entry.get("code"):
            if (first := spellings.get(loose(code))) is not None:
                raise MinicrfError(
                    f"rows {entries[first]['row']} and {number} both have the code {quoted(code)}. Keep one."
                )
            entries[code], spellings[loose(code)] = entry | {"row": str(number)}, code
    if not 0 < len(entries) <= MAX_CODES:
        raise MinicrfError(
            f"it has {len(entries):,} codes, and needs 1 to {MAX_CODES:,}. Is it the codebook?"
        )
    return entries


def _header(grid: Sequence[Row]) -> tuple[int, dict[str, int]]:
    """The header's index, and the index of each kind of column. A bare list of codes has no header."""
    best: tuple[int, dict[str, int]] = (-1, {})
    for index, row in enumerate(grid[:TITLE_ROWS]):
        keys, indices = list(map(key, row)), dict[str, int]()
        for kind, headings in _HEADINGS.items():
            found = (keys.index(heading) for heading in headings.split() if heading in keys)
            if (at := next((at for at in found if at not in indices.values()), None)) is not None:
                indices[kind] = at
        if "code" in indices and len(indices) > len(best[1]):
            best = index, indices
    if best[1]:
        return best
    if all(all(map(is_blank, row[1:])) for row in grid):
        return -1, {"code": 0}
    raise MinicrfError(
        'it has no column "code". Give its first row headings, such as code, name and meaning.'
    )


def _merges(entries: Mapping[str, Entry]) -> dict[str, str]:
    """For each code that is merged, the one that it ends in."""
    spellings = {loose(entry["name"]): code for code, entry in entries.items() if "name" in entry}
    spellings |= {loose(code): code for code in entries}
    listed_codes, steps = list(spellings), {}
    for code, entry in entries.items():
        if into := entry.get("into"):
            near = [] if loose(into) in spellings else get_close_matches(loose(into), listed_codes, 1, 0.85)
            if near and spellings[near[0]] != code and not re.search(r"\d", into):
                log.warning(
                    "In the codebook, %s is merged into a new code, %s. Is that a slip for %s?",
                    *(quoted(code), quoted(into), quoted(spellings[near[0]])),
                )
            if (target := spellings.setdefault(loose(into), into)) != code:
                steps[code] = target
    merged = {}
    for code in steps:
        chain = [code]
        while chain[-1] in steps:
            chain.append(steps[chain[-1]])
            if chain[-1] in chain[:-1]:
                loop = " into ".join(map(quoted, chain[chain.index(chain[-1]) :][:8]))
                raise MinicrfError(f"its merges go round in a loop: {loop}. Leave one of them unmerged.")
        merged[code] = chain[-1]
    return merged


def _roles(entries: Mapping[str, Entry], merged: Mapping[str, str]) -> dict[str, frozenset[str]]:
    """Who may use each code that is not for anyone. A code takes the roles of those merged into it."""
    roles: dict[str, set[str]] = {}
    for code, entry in entries.items():
        typed = re.split(r"[,;/|\n&]| or | and ", entry.get("roles", ""))
        own = {as_role(role) for role in typed if role.strip()}
        roles.setdefault(merged.get(code, code), set()).update(own or ([] if code in merged else ["any"]))
    return {code: frozenset(own) for code, own in roles.items() if own and not own & _ANYONE}
