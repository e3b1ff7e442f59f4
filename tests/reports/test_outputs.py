"""`minicrf report` in a pipe, in a workbook and on a terminal. tests/pages has the page."""

import csv
import io
from pathlib import Path

import openpyxl
from click.testing import CliRunner
from minicrf.cli import main

import minicrf
from minicrf.app.reports import terminal, writing
from minicrf.app.reports.report import TABLES

FORMULA, ESCAPE = "=HYPERLINK(1)", "[red]\x1b[2J"
ODD = [(FORMULA, "Is it?", "qy"), (ESCAPE, FORMULA, "sd")]


def run(*words, **options):
    return CliRunner().invoke(main, ["report", *words], catch_exceptions=False, **options)


def test_piped_it_is_tsv(study):
    printed = run("--by", "arm", "--only", "speaker=Ana", input=Path(study(2)).read_text()).stdout
    rows = list(csv.DictReader(io.StringIO(printed), delimiter="\t"))
    assert [(row["arm"], row["group"], row["count"]) for row in rows if row["count"] != "0"] == [
        ("old", "statement", "18"),
        ("old", "question", "2"),
        ("new", "statement", "7"),
        ("new", "question", "13"),
    ]
    assert len(run("tagged.csv", "--table", "turns").stdout.splitlines()) == 81


def test_errors_name_flags_and_the_help_names_every_table(study):
    result = run(study(2), "--by", "colour")
    assert result.exit_code == 1 and 'for --by. The columns are "arm"' in result.stderr and not result.stdout
    assert run("tagged.csv", "--only", "Ana").exit_code == 2
    assert set(TABLES) <= set(run("--help").stdout.replace(",", " ").replace(".", " ").split())


def test_the_workbook_has_a_sheet_for_each_table_and_no_formula(tagged):
    report = minicrf.report(tagged("speaker text", ODD), "report.xlsx")
    book = openpyxl.load_workbook("report.xlsx")
    assert book.sheetnames == [*TABLES, "about"]
    for name, table in report.items():
        header, *rows = book[name].values
        assert list(header) == list(table) and len(rows) == len(table[header[0]])
    assert book["groups"]["A2"].value == FORMULA and book["groups"]["D2"].number_format == "0.0%"
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    assert ("Method", report.method) in book["about"].values


def test_a_turn_too_long_for_a_cell_is_cut(tagged):
    lecture = tagged("speaker text", [("Ana", "So it goes. " * 1500, "sd")] * 2)
    turn = minicrf.report(lecture, "report.xlsx", table="turns")["turns"]["text"][0]
    assert list(openpyxl.load_workbook("report.xlsx")["turns"].values)[1][6] == turn[:30_000] + "…"


def test_a_sheet_that_is_too_large_is_named_and_can_be_had_alone(study, monkeypatch):
    monkeypatch.setattr(writing, "MOST_CELLS", 700)
    assert 'leaves out "turns"' in run(study(2), "-o", "all.xlsx").stderr
    assert {"groups", "turns"} & set(openpyxl.load_workbook("all.xlsx").sheetnames) == {"groups"}
    run("tagged.csv", "--table", "turns", "-o", "turns.xlsx")
    assert openpyxl.load_workbook("turns.xlsx")["turns"].max_row == 81


def test_text_stays_text_in_a_file_and_on_a_terminal(tagged, capsys):
    report = minicrf.report(tagged("speaker text", ODD), "report.csv")
    assert f"\n'{FORMULA}," in Path("report.csv").read_text("utf-8")
    terminal.show(report)
    printed = capsys.readouterr().out
    assert "[red]\\x1b[2J" in printed and "\x1b" not in printed and "100%" in printed
