"""The manual's links, Python and commands. `tests/pages/test_labelling.py` follows the one-page guide."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas
import pytest
from click.testing import CliRunner
from minicrf.cli import main

from minicrf.corpora import CORPORA
from minicrf.storage import bundle
from minicrf.storage.models import BUNDLED

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "tutorials/README.md"]
COMMAND = re.compile(r"(?:uv run )?minicrf (.*)|python -m minicrf\.storage\.(bundle .*)")
RELEASE = "74686ec"
ONLY_PARSED = {"--device", "--scheduler"}  # the CUDA and cluster tests run these


class Released(NamedTuple):
    """A page of the latest release's manual. Programs that follow it must keep working."""

    name: str
    text: str

    def read_text(self, encoding):
        return self.text


def released_pages():
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=ROOT, encoding="utf-8", stderr=subprocess.DEVNULL)

    try:
        names = git("ls-tree", "--name-only", RELEASE, "README.md", "docs/").split()
    except (OSError, subprocess.CalledProcessError):
        return []
    return [
        Released(Path(name).name, git("show", f"{RELEASE}:{name}")) for name in names if name.endswith(".md")
    ]


def for_each(pages):
    def name(page):
        return f"{RELEASE}:{page.name}" if isinstance(page, Released) else page.relative_to(ROOT).as_posix()

    return pytest.mark.parametrize("page", pages, ids=name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return "\n".join(code for language, code in found if language in languages)


def commands(page):
    parts = [part.partition(" > ")[0].strip() for part in re.split(r"\n|&&", blocks(page, "sh", ""))]
    return [shlex.split(m[1] or m[2], comments=True) for part in parts if (m := COMMAND.fullmatch(part))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


# Of the release's pages, those with an example that today's manual does not repeat.
RELEASED = released_pages()
OLD_PYTHON = [
    old for old in RELEASED if not any(blocks(old, "python") in blocks(new, "python") for new in PAGES)
]
TODAYS_COMMANDS = [words for page in PAGES for words in commands(page)]
OLD_COMMANDS = [old for old in RELEASED if any(words not in TODAYS_COMMANDS for words in commands(old))]


def test_the_release_s_manual_was_found():
    asking = ["git", "cat-file", "-e", RELEASE]
    if not shutil.which("git") or subprocess.run(asking, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"needs git and the commit {RELEASE}, which a shallow clone or a source archive lacks")
    assert "python.md" in [page.name for page in RELEASED]


@for_each(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.slow
@for_each([page for page in PAGES + OLD_PYTHON if blocks(page, "python")])
def test_python_runs(page):
    subprocess.run([sys.executable, "-c", blocks(page, "python")], cwd=ROOT, check=True)


def test_the_readme_shows_what_tag_prints():
    printed = CliRunner().invoke(main, ["tag", str(ROOT / "examples/transcript.tsv")]).stdout
    header, *rows = (line.split("\t") for line in printed.splitlines())
    names, *shown = (re.split(r"  +", line) for line in blocks(ROOT / "README.md", "text").splitlines())
    real = {row[header.index("text")]: [row[header.index(name)] or "-" for name in names] for row in rows}
    assert len(shown) > 3
    for *cells, confidence in shown:
        *real_cells, real_confidence = real[cells[names.index("text")]]
        assert cells == real_cells and float(confidence) == pytest.approx(float(real_confidence), abs=0.002)


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """The files that the pages speak of, in an otherwise empty folder."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "docs/own-labels", "docs/own-labels")
    for folder in "built", "coded", "minicrf/storage":
        Path(folder).mkdir(parents=True)
    for name in "a.npz", "b.npz", "built/swda.npz":
        shutil.copy(BUNDLED, name)
    table = pandas.read_csv("examples/transcript.tsv", sep="\t")
    labels = ["qy" if text.endswith("?") else "sd" for text in table.text]
    for name in "checked.xlsx", "tagged.xlsx":
        table.assign(label=labels, my_label=labels).to_excel(name, index=False)
    for number in range(5):
        table.assign(code=labels).to_csv(f"coded/{number}.csv", index=False)
    CliRunner().invoke(main, ["tutorials", "handed-in/ana", "--solutions"])


def shrunk(words):
    """The last of two values for an option counts."""
    small = ["--limit", "2", "--max-epochs", "1"]
    if words[0] == "train" and words[1] != "--codebook":  # examples alone have no epochs
        return [*words, "--force", *(small if words[1] in CORPORA else small[2:])]
    if words[0] == "reproduce" and "--report-only" not in words:
        return [*words, *small, "--variants", "a", "--seeds", "1", "--workers", "1"]
    return [word.replace("*", "ana") for word in words]


@pytest.mark.slow
@for_each([page for page in PAGES + OLD_COMMANDS if commands(page) and page.name != "own-labels.md"])
def test_commands_run(page, readers_files, corpora_read_once, request):
    every = [word for words in commands(page) for word in words]
    if "tagged.xlsx" in every and every[every.index("tagged.xlsx") - 1] == "-o":
        Path("tagged.xlsx").unlink()  # this page's reader has none yet
    for words in commands(page):
        if ONLY_PARSED & set(words):
            main.get_command(None, words[0]).make_context(words[0], words[1:]).close()
            continue
        if {*CORPORA, "reproduce"} & set(words):
            request.getfixturevalue("swda_zip")
        program, words = (bundle.main, words[1:]) if words[0] == "bundle" else (main, shrunk(words))
        result = CliRunner().invoke(program, words, catch_exceptions=False)
        assert result.exit_code == 0, f"{words}: {result.stderr}"
