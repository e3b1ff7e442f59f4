"""Labelling on the page, and docs/own-labels.md followed as a reader would."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from minicrf.cli import main

import minicrf

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
CODEBOOK = ROOT / "docs/own-labels/codebook.csv"


@pytest.fixture(autouse=True)
def downloads(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page.driver.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    yield
    page.run("localStorage.clear()")


def current(page):
    (speaker,), (text,) = (page.texts(f"#neighbours [aria-current] {part}") for part in (".who b", "p"))
    return speaker, text


def downloaded(page):
    Path("labelled.csv").unlink(missing_ok=True)
    page.one("#labeller .download").click()
    page.wait_for(Path("labelled.csv").exists)
    return [u for conversation in minicrf.read("labelled.csv", label_column="label") for u in conversation]


def code_for(speaker, text):
    """A rule in the place of a coder."""
    if speaker != "Teacher":
        return (
            "query" if text.endswith("?") else "reason" if re.search("(?i)because|since", text) else "answer"
        )
    if not text.endswith("?"):
        return "manage"
    return "why" if re.search("(?i)why|how d|explain|makes you", text) else "ask"


def test_the_guide(page):
    for folder in "examples", "docs/own-labels":
        shutil.copytree(ROOT / folder, folder)
    guide, typed, printed = (ROOT / "docs/own-labels.md").read_text(encoding="utf-8"), [], []
    for line in re.findall(r"^minicrf (.*)", guide, re.MULTILINE):
        words = shlex.split(line, comments=True)
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        printed.append(result.output)
        if words[-1] in ("label.html", "next.html"):
            page.open(Path(words[-1]).resolve())
            page.run("let n = 1; Math.random = () => (n = (n * 16807) % 2147483647) / 2147483647")
            page.one("#start-labelling").click()
            assert page.one("#order").get_property("value") == ("suggested" if typed else "chance")
            assert page.one("#pessimistic").is_displayed() == bool(typed)
            for _ in range(3 if typed else 45):
                typed.append(current(page))
                page.press(code_for(*typed[-1])[:3], "ENTER")
            found = [u for u in downloaded(page) if u.label]
            assert sorted((u.speaker, u.text) for u in found) == sorted(typed)
            assert all(u.label == code_for(u.speaker, u.text) for u in found)

    assert re.search(r"Macro-F1: +[\d.]+% \(95% interval", printed[1]) and "Too rare" in printed[1]
    new = [("Teacher", "What is ten plus two?"), ("Uma", "Twelve."), ("Teacher", "Why is that?")]
    new.append(("Uma", "Because I counted on two."))
    assert [each.act for each in minicrf.load("mine.npz").tag(new)] == ["ask", "answer", "why", "reason"]
    assert "Presses for reasons" in Path("report.html").read_text(encoding="utf-8")


ROWS = [("Teacher", "=1+1, is it?"), ("Ana", 'He said "no",\nand left.'), ("Teacher", "Why\x07 <b>so</b>?")]
ROWS += [("Ana", ""), ("Ana", "-ish, I'd say.")]


@pytest.fixture
def opened(page):
    with Path("talk.csv").open("w", encoding="utf-8", newline="") as file:
        cells = [(*row, "answer" * (at == 4), "ana@example.org") for at, row in enumerate(ROWS)]
        csv.writer(file).writerows([("speaker", "text", "label", "email"), *cells])

    def opened(width=1200, **options):
        minicrf.tag_files("talk.csv", "talk.html", **options)
        page.open(Path("talk.html").resolve(), width)
        page.run("document.querySelector('#talk .context').focus()")
        page.press("l")
        return page

    return opened


def test_work_survives_a_reload_and_comes_back_exactly(opened):
    page = opened(codebook=CODEBOOK)
    assert page.texts("#codes b") == ["ask", "why", "link", "manage"]  # the teacher's
    assert len(page.texts("#neighbours li")) == 3
    page.press("ask", "ENTER", "ARROW_RIGHT", "presses", "ENTER")
    assert page.texts("#labeller .progress") == ["3 rows labelled. 2 changes not downloaded."]
    page = opened(codebook=CODEBOOK)
    assert page.texts("#talk .own b") == ["ask", "why", "answer"]
    assert "2 changes not downloaded" in page.one("#status .progress").text
    back = downloaded(page)
    assert [(u.speaker, u.text) for u in back] == ROWS
    assert [u.label for u in back] == ["ask", None, "why", None, "answer"]
    assert page.texts("#labeller .progress") == ["3 rows labelled."]
    page.one("#code").click()
    page.press("DELETE")
    assert page.texts("#labeller .progress") == ["2 rows labelled. 1 change not downloaded."]
    assert "example.org" not in Path("talk.html").read_text(encoding="utf-8")


def test_a_slip_labels_nothing(opened):
    page = opened(codebook=CODEBOOK)
    page.press("ENTER", "zzz", "ENTER")
    assert page.texts("#talk .own b") == ["answer"] and page.one("#no-code").is_displayed()


def test_with_no_codebook_enter_confirms_the_act_and_a_new_code_must_be_chosen(opened):
    page = opened(width=375)
    act = page.one("#talk li").get_attribute("data-act")
    page.press("ENTER", "zzz", "ENTER")
    assert page.texts("#talk .own b") == [act, "answer"]
    page.press("ARROW_DOWN", "ENTER", "ARROW_LEFT")
    assert page.texts("#talk .own b") == [act, "zzz", "answer"]
    assert current(page) == ROWS[1]
    assert page.too_wide() == page.nameless() == []
