"""Making many objects at once, from a column of values for each field."""

from collections import deque
from collections.abc import Iterable
from dataclasses import fields
from itertools import repeat
from typing import Any, TypeVar

Record = TypeVar("Record")


def from_columns(kind: type[Record], count: int, **columns: Iterable[Any]) -> list[Record]:
    """`count` instances of a dataclass with slots. A field that has no column is None.

    This is several times as fast as calling a frozen class for each row, but it skips `__post_init__`.
    """
    made = list(map(object.__new__, repeat(kind, count)))
    for field in fields(kind):  # type: ignore[arg-type]
        fill = getattr(kind, field.name).__set__
        deque(map(fill, made, columns.get(field.name, repeat(None))), maxlen=0)  # a loop, in C
    return made
