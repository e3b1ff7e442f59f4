"""The `minicrf` command. Each sub-command is a module here, with options and printing only.

A module imports the library inside its command, so that `--help` answers at once.
"""

import atexit
import errno
import gc
import io
import os
import signal
import stat
import sys
from importlib import import_module
from typing import Any

import click

from minicrf import __version__
from minicrf.util.blas import ONE_THREAD
from minicrf.util.errors import ArgumentError, MinicrfError

from .messages import harmless, show_library_notes, with_flags
from .wildcards import expanded

COMMANDS = [
    "read",
    "tag",
    "check",
    "report",
    "labels",
    "train",
    "evaluate",
    "reproduce",
    "plot",
    "tutorials",
    "sheets",
    "grade",
    "info",
]


class Commands(click.Group):
    """Finds each command in the module of its name, and turns users' errors into plain messages."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. The process is ours, so it can be tuned in ways that a library must not."""
        for name, value in ONE_THREAD.items():
            os.environ.setdefault(name, value)
        gc.set_threshold(200_000)  # importing Numba makes many objects, and little garbage
        atexit.register(gc.freeze)  # nor need they be searched on the way out
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows has few letters
        for name in {"SIGTERM", "SIGHUP", "SIGBREAK"} & signal.Signals.__members__.keys():
            if signal.getsignal(signal.Signals[name]) is signal.SIG_DFL:  # nohup ignores one on purpose
                signal.signal(signal.Signals[name], _unwind)
        return super().__call__(*args, **kwargs, windows_expand_args=False)  # see `resolve_command`

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        return name, command, expanded(words, command) if command and sys.platform == "win32" else words

    def invoke(self, ctx: click.Context) -> Any:
        def worded(message: object) -> str:
            return harmless(
                with_flags(str(message), self.get_command(ctx, ctx.invoked_subcommand or "") or self)
            )

        show_library_notes(ctx, worded)
        try:
            return super().invoke(ctx)
        except ArgumentError as error:
            raise click.UsageError(worded(error)) from error
        except MinicrfError as error:
            raise click.ClickException(worded(error)) from error
        except MemoryError:
            raise click.ClickException("There is too little memory. Try smaller files.") from None
        except OSError as error:
            if _is_closed_pipe(error):  # the reader has seen enough, and click ends quietly
                raise BrokenPipeError(errno.EPIPE, error.strerror) from error
            raise click.ClickException(harmless(_explained(error))) from error
        except KeyboardInterrupt:
            ctx.exit(130)  # the shell's status for Ctrl-C


def _unwind(number: int, _: object) -> None:
    """End on a signal as on an exception, so that each half-written draft of a file is removed."""
    sys.exit(128 + number)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to a closed pipe an invalid argument, as it does a bad name for a file."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        return any(stat.S_ISFIFO(os.fstat(descriptor).st_mode) for descriptor in (1, 2))
    return isinstance(error, BrokenPipeError)


def _explained(error: OSError) -> str:
    """For a fault of the machine's that no command foresaw."""
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. Check the name, the permissions, and that the disk has room."


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="minicrf")
def main() -> None:
    """Tag each utterance of a conversation with its dialogue act: question, answer, agreement...

    Start with: minicrf tag transcript.tsv
    """
