"""Where Windows and macOS differ from Linux. On Linux, the tests that can do so act the difference out."""

import errno
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from minicrf.cli import main
from minicrf.cli.tag import tag
from minicrf.cli.wildcards import expanded

from minicrf import MinicrfError
from minicrf.app.transcripts import folders, following
from minicrf.backends.cpu import threads
from minicrf.reproduction.workers import processes
from minicrf.util import extras, files

WINDOWS = SimpleNamespace(platform="win32")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def minicrf(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "minicrf", *arguments], **pipes)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["call [1].txt"], ["call [1].txt"]),
        (["call [2].txt"], ["call [2].txt"]),  # it is missing, and "call 2.txt" is another file
        (["call [1]*"], ["call [1].txt"]),
        (["--no-split", "call ?.txt"], ["--no-split", "call 1.txt", "call 2.txt"]),
        (["*.vtt"], ["*.vtt"]),
        (["~draft.txt", "$PATH.txt", "%PATH%.txt"], ["~draft.txt", "$PATH.txt", "%PATH%.txt"]),
        (["~/a.txt"], [f"{Path.home()}/a.txt"]),
        (["--speakers", "?", "--codebook", "?"], ["--speakers", "?", "--codebook", "A"]),
    ],
)
def test_only_stars_and_question_marks_in_paths_are_wildcards(typed, meant):
    for name in "call 1.txt", "call 2.txt", "call [1].txt", "A":
        Path(name).touch()
    assert expanded(typed, tag) == meant


@pytest.mark.skipif(sys.platform != "win32", reason="only on Windows does minicrf expand its arguments")
def test_the_command_expands_its_arguments_by_those_rules():
    for name, text in ("call 1.txt", "Wrong."), ("call [1].txt", "Right."), ("more.txt", "Also."):
        Path(name).write_text(f"Ana: {text}\nBen: Yes.\nAna: Good.\n")
    output, _ = minicrf("tag", "call [1].txt", "mo*.txt").communicate()
    assert b"Right." in output and b"Also." in output and b"Wrong." not in output


def test_a_drive_that_numbers_no_files(monkeypatch):
    def unnumbered(stat):
        def patched(*arguments, **options):
            status = stat(*arguments, **options)
            return os.stat_result((status[0], 0, *status[2:]), {"st_mtime_ns": status.st_mtime_ns})

        return patched

    one, other = Path("one.csv"), Path("other.csv")
    one.write_text("one")
    other.write_text("other")
    monkeypatch.setattr(Path, "stat", unnumbered(Path.stat))
    monkeypatch.setattr(os, "fstat", unnumbered(os.fstat))
    assert folders.expand([one, other, one.absolute()]) == [one, other]
    with one.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        files.check_output(other, [one, Path("-")])
        for source in one.absolute(), Path("-"):
            with pytest.raises(MinicrfError, match="one of the inputs"):
                files.check_output(one, [source])


def test_names_that_differ_in_case_are_one_file_only_where_the_drive_says_so():
    upper, lower = Path("Call.txt"), Path("call.txt")
    assert files.identity(upper) == files.identity(lower)  # two new files, which might collide
    upper.write_text("upper")
    lower.write_text("lower")
    assert len(folders.expand([upper, lower])) == len(os.listdir())  # noqa: PTH208
    if upper.read_text() == "upper":  # this drive tells case apart: act out one that does not
        lower.unlink()
        lower.hardlink_to(upper)
        assert folders.expand([upper, lower]) == [upper]


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_replaced(monkeypatch):
    def replace(draft, path, replace=Path.replace):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    refusals = [PermissionError(errno.EACCES, "Access is denied")]
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(Path, "replace", replace)
    with files.atomic_write(Path("out")) as file:
        file.write(b"new")
    assert Path("out").read_bytes() == b"new" and not refusals


@pytest.mark.parametrize(("filename", "raised"), [(None, BrokenPipeError), ("a?.csv", click.ClickException)])
def test_windows_calls_a_closed_pipe_an_invalid_argument(monkeypatch, filename, raised):
    def fail(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    reading, writing = os.pipe()
    pipe = os.fstat(writing)
    os.close(reading), os.close(writing)
    monkeypatch.setattr("minicrf.cli.sys", SimpleNamespace(platform="win32", stdout=sys.stdout))
    monkeypatch.setattr(tag, "callback", fail)
    with main.make_context("minicrf", ["tag"]) as context, monkeypatch.context() as patch:
        patch.setattr(os, "fstat", lambda _: pipe)
        with pytest.raises(raised):
            main.invoke(context)


@pytest.mark.skipif(sys.platform != "win32", reason="tests/cli closes pipes on other systems")
def test_a_closed_pipe_ends_the_command_quietly():
    with minicrf("labels") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize("system", [sys, WINDOWS], ids=["here", "as on Windows"])
def test_the_writer_may_replace_a_file_that_is_followed(monkeypatch, system):
    def save(data):
        Path("draft").write_bytes(data)
        Path("draft").replace(path)

    monkeypatch.setattr(following, "sys", system)
    monkeypatch.setattr(following, "BLOCK", 4)
    blocks = following.blocks(path := Path("live.txt"))
    save(b"one two")
    assert [next(blocks), next(blocks)] == [b"one ", b"two"]
    save(b"one two, 3")  # the whole text again, with more
    assert next(blocks) == b", 3"
    path.unlink()
    (later := threading.Timer(0.05, save, [b"new"])).start()
    assert [next(blocks), next(blocks)] == [following.RESTART, b"new"]
    later.join()
    blocks.close()


def test_on_windows_a_followed_file_is_left_closed_and_a_locked_one_is_waited_for(monkeypatch):
    def opening(path, real=following.FileIO):
        if refusals:
            raise refusals.pop()
        opened.append(real(path))
        return opened[-1]

    def pause(_):
        pauses.append(len(opened))
        assert all(file.closed for file in opened)
        if len(pauses) == 3:
            path.write_bytes(b"one two")
            refusals.append(PermissionError(errno.EACCES, "Permission denied"))

    opened, refusals, pauses = [], [], []
    monkeypatch.setattr(following, "sys", WINDOWS)
    monkeypatch.setattr(following, "FileIO", opening)
    monkeypatch.setattr(following, "time", SimpleNamespace(sleep=pause))
    (path := Path("live.txt")).write_bytes(b"one")
    blocks = following.blocks(path)
    assert [next(blocks), next(blocks)] == [b"one", b" two"]
    assert len(pauses) == 4 and len(set(pauses)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="there, the file is not held open")
def test_the_last_lines_of_a_log_that_is_moved_away_are_read():
    (path := Path("live.txt")).write_bytes(b"one")
    blocks = following.blocks(path)
    assert next(blocks) == b"one"
    path.write_bytes(b"one two")
    path.rename("old.txt")
    path.write_bytes(b"new")
    assert [next(blocks) for _ in range(3)] == [b" two", following.RESTART, b"new"]
    blocks.close()


def test_a_folder_is_read_in_the_same_order_on_every_system():
    names = ["talk/a/2.txt", "talk/a/10.txt", "talk/a1/1.txt", "talk/B.txt", "talk/c.txt"]
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Ana: Hello.\n")
    assert [path.as_posix() for path in folders.expand([Path("talk")])] == names


def test_a_library_that_does_not_load_is_not_called_missing(monkeypatch):
    Path("unloadable.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(MinicrfError, match="installed but does not load: DLL load failed"):
        extras.imported("unloadable", "documents", "This file")


def test_workers_start_with_one_thread_of_accelerate(monkeypatch):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    monkeypatch.setattr("minicrf.reproduction.workers.sys", WINDOWS)
    monkeypatch.setattr("minicrf.reproduction.workers.ProcessPoolExecutor", lambda *_: ThreadPoolExecutor())
    with processes(100) as pool:
        assert (pool.size(), os.environ["VECLIB_MAXIMUM_THREADS"]) == (61, "1")
    assert "VECLIB_MAXIMUM_THREADS" not in os.environ


def test_no_job_starts_after_ctrl_c(thread_count, monkeypatch):
    def job():
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        started.append(interrupted.wait())

    started, interrupted = [], threading.Event()
    monkeypatch.setattr(
        threads, "wait", lambda helpers, wait=threads.wait: (interrupted.set(), wait(helpers))
    )
    thread_count(2)
    with pytest.raises(KeyboardInterrupt):
        threads.run([job] * 10)
    assert len(started) <= 1
