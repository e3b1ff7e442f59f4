import csv
from pathlib import Path

from click.testing import CliRunner
from minicrf.cli import main

from minicrf.app.export import terminal
from minicrf.schemes.kinds import KINDS
from minicrf.schemes.swda import ACTS, SWDA


def test_piped_it_is_a_table_of_every_act():
    rows = list(csv.DictReader(CliRunner().invoke(main, ["labels"]).stdout.splitlines(), delimiter="\t"))
    assert [row["act"] for row in rows] == list(ACTS)
    assert rows[6] == {
        "act": "qy",
        "act_name": "Yes-No-Question",
        "group": "question",
        "description": "Asks something that yes or no would answer",
        "example": "Did you bring the tickets?",
        "kind": "question",
    }


def test_the_kinds_are_listed_with_their_meanings_and_hard_cases(capsys, monkeypatch):
    listed = CliRunner().invoke(main, ["labels", "--kinds"]).stdout
    rows = list(csv.DictReader(listed.splitlines(), delimiter="\t"))
    assert [tuple(row.values())[:3] for row in rows] == [kind[:3] for kind in KINDS.values()]
    assert rows[4]["acts"] == "nn ar ng arp_nd"
    monkeypatch.setenv("COLUMNS", "200")
    terminal.show_kinds()
    shown = capsys.readouterr().out
    assert all(kind.meaning in shown and kind.hard_cases in shown for kind in KINDS.values())


def test_a_terminal_shows_every_example(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "140")
    terminal.show_acts(SWDA)
    shown = capsys.readouterr().out
    assert all(act.example in shown for act in ACTS.values())


def test_the_manual_has_every_act_in_its_group():
    manual = (Path(__file__).parents[2] / "docs/acts.md").read_text(encoding="utf-8")
    sections = {section.split("\n")[0].lower(): section for section in manual.split("\n## ")}
    for act in ACTS.values():
        assert f"| `{act.label}` | {act.name} | {act.description} | {act.example} |" in sections[act.group]


def test_the_manual_has_every_kind():
    manual = (Path(__file__).parents[2] / "docs/acts.md").read_text(encoding="utf-8")
    assert all(f"| `{kind.name}` | {kind.meaning} | {kind.hard_cases} |" in manual for kind in KINDS.values())
