"""Notes and warnings, on standard error."""

import logging
import re
import shlex
import sys
from collections.abc import Callable
from functools import partial

import click

from minicrf.util.messages import printable

_ARGUMENT = re.compile(r'"[^"\n]*"|`(?P<name>[a-z_]+)(?:="?(?P<value>[^`"]+)"?)?`')


def harmless(text: str) -> str:
    """`text` with control characters spelled out, since a message may quote a user's file."""
    return printable(text, keep_layout=True)


def with_flags(text: str, command: click.Command) -> str:
    """The library's message, with each argument that it names as that command's flag for it.

    `text_column` becomes --text-column, `split=False` --no-split, and `device="cpu"` --device cpu.
    """
    options = {each.name: each for each in options_of(command)}

    def as_flag(found: re.Match[str]) -> str:
        option, value = options.get(found["name"]), found["value"]
        if option is None:  # a user's own words, or an argument that only Python has
            return found[0]
        flag = (option.secondary_opts if value == "False" and option.secondary_opts else option.opts)[0]
        return flag if value in (None, "True", "False") else f"{flag} {value}"

    return _ARGUMENT.sub(as_flag, text)


def options_of(command: click.Command) -> list[click.Option]:
    """The options of a command, and of any commands under it."""
    inner = command.commands.values() if isinstance(command, click.Group) else []
    return [
        option for each in (command, *inner) for option in each.params if isinstance(option, click.Option)
    ]


def typed(path: object) -> str:
    """The path as one word of a command for the user's shell. Windows knows only double quotes."""
    word = str(path)
    if sys.platform == "win32":
        return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
    return shlex.quote(word)


def note(text: str) -> None:
    """Print a line on standard error, above any progress bar."""
    if "tqdm" in sys.modules:
        from tqdm import tqdm

        tqdm.write(harmless(text), file=sys.stderr)
    else:
        click.echo(harmless(text), err=True)


class _Notes(logging.Handler):
    def __init__(self, word: Callable[[str], str]) -> None:
        super().__init__()
        self.word = word

    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        note(prefix + self.word(record.getMessage()))


def show_library_notes(ctx: click.Context, word: Callable[[str], str]) -> None:
    """Print what the library logs, as `word` puts it, for as long as the command runs."""
    logger, handler = logging.getLogger("minicrf"), _Notes(word)
    ctx.call_on_close(partial(logger.setLevel, logger.level))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    ctx.call_on_close(lambda: logger.removeHandler(handler))
