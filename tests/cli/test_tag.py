import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas
import pytest
from click.testing import CliRunner
from minicrf.cli import main

import minicrf
from minicrf.app.tagging import loading

SAMPLES = Path(__file__).parents[1] / "transcripts/samples"
PLAIN = SAMPLES / "same/plain.tsv"
CODE = SAMPLES / "hard/text-that-looks-like-code.csv"
ADDED = ["act", "act_name", "group", "confidence", "runner_up", "model_act", "row_id", "spoken_order"]
OF_SOME_MODELS = ["kinds", "model_kinds", "answer_row_id", "answer_confidence"]
COMMAND = [sys.executable, "-m", "minicrf", "tag"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def model_loaded_once():
    load, tagger = minicrf.load, minicrf.load()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load", lambda *paths, device=None: load(*paths) if paths else tagger)
        yield


def tag(*args, status=0, stdin=None):
    result = CliRunner().invoke(main, ["tag", *map(str, args)], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def records(*args, **options):
    return [json.loads(line) for line in tag(*args, "--format", "jsonl", **options).stdout_bytes.splitlines()]


def rows(text, delimiter="\t"):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def saved(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def assert_matches(found, expected_file):
    expected = [json.loads(line) for line in expected_file.read_bytes().splitlines()]
    assert [{key: record[key] for key in expected[0]} for record in found] == expected


def acts(found):
    return [(record["act"], record["confidence"]) for record in found]


@pytest.mark.parametrize("sample", sorted((SAMPLES / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_of_one_conversation_gets_the_same_acts(sample):
    found = records(sample)
    assert_matches(found, SAMPLES / "same.expected.jsonl")
    assert acts(found) == acts(records(PLAIN)) == acts(records("-", stdin=sample.read_bytes()))


@pytest.mark.parametrize(
    "expected", sorted((SAMPLES / "hard/expected").iterdir()), ids=lambda path: path.stem
)
def test_hard_files(expected):
    (sample,) = (SAMPLES / "hard").glob(f"{expected.stem}.*")
    found = records(sample)
    assert_matches(found, expected)
    assert [record["act"] is None for record in found] == [record["text"] == "" for record in found]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("empty.tsv", ["holds no utterances"]),
        ("header-only.tsv", ["holds no utterances"]),
        ("two-possible-text-columns.csv", ["first_pass", "second_pass", "--text-column"]),
        ("cut-short.json", ["line 1, column 93"]),
        ("missing.tsv", ["no such file"]),
    ],
)
def test_a_bad_file_gets_one_line_and_no_output(name, words):
    result = tag(SAMPLES / "hard" / name, "-o", "out.csv", status=1)
    (line,) = result.stderr.splitlines()
    assert all(word in line for word in [name, *words])
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("hard/no-speakers.srt", "speaker changes are unknown"),
        ("hard/chat-roles.json", "left out 1 system message"),
        (
            "same/other-columns.csv",
            'comma-separated table, text in "Transcript", speaker in "Participant", UTF-8; '
            '14 utterances by "Zoë" and "Tobin"',
        ),
        ("hard/newline-and-empty-cells.csv", "1 row with no text"),
        ("same/plain.tsv", "Tagging with the bundled model"),
    ],
)
def test_notes(name, note):
    assert note.casefold() in tag(SAMPLES / name).stderr.casefold()


def test_only_foreign_text_is_refused():
    german = "A: Hast du morgen Zeit für einen Kaffee?\nB: Leider nicht, ich muss arbeiten.\n"
    assert "--any-language" in tag(stdin=german, status=1).stderr
    assert "is not English" in tag("--any-language", stdin=german).stderr
    assert "Warning" not in tag(PLAIN).stderr


def test_curly_quotes_are_tagged_as_straight_ones():
    straight = (
        "speaker\ttext\nA\tI don't know what you're asking.\nB\t\"Are you sure?\"\nA\tYeah... I'm sure 👍\n"
    )
    assert acts(records(SAMPLES / "hard/curly-quotes.tsv")) == acts(records(stdin=straight))


def test_interleaved_conversations_are_tagged_apart():
    together = records(SAMPLES / "hard/interleaved-conversations.csv")
    assert acts(together[1::2]) == acts(records(stdin="speaker,text\nC,Good morning.\nD,Hi.\n"))


def test_python_gives_the_same_as_the_command():
    (conversation,) = minicrf.read(SAMPLES / "same/zoom.vtt")
    frame = pandas.DataFrame(minicrf.load().tag(conversation))
    columns = ["conversation", "speaker", "text", "start", "end", "act", "act_name", "group", "runner_up"]
    assert frame[columns].equals(pandas.DataFrame(records(SAMPLES / "same/zoom.vtt"))[columns])


@pytest.mark.parametrize("name", ["other-columns.csv", "blank-speaker-means-same.csv"])
def test_the_user_s_table_comes_back_as_typed(name):
    header, *body = rows(tag(SAMPLES / "same" / name).stdout)
    theirs = rows((SAMPLES / "same" / name).read_text("utf-8"), ",")
    assert [column for column in header[len(theirs[0]) :] if column not in OF_SOME_MODELS] == ADDED
    assert [row[: len(theirs[0])] for row in [header, *body]] == theirs


def test_the_user_s_own_act_column_is_kept_beside_ours():
    saved("talk.csv", "speaker,text,Group,act\nA,Do you like it?,g1,mine\n")
    header, row = rows(tag("talk.csv").stdout)
    assert header[2:7] == ["Group", "act", "minicrf_act", "act_name", "minicrf_group"]
    assert row[2:5] == ["g1", "mine", "qy"]
    (record,) = records("talk.csv")
    assert (record["input_act"], record["act"], record["Group"], record["group"]) == (
        "mine",
        "qy",
        "g1",
        "question",
    )


def test_output_with_a_header_in_another_language_can_be_tagged_again():
    tag(saved("talk.csv", "Sprecher;Äußerung\nA;Do you like it?\nB;Yes, I do.\nA;Good.\n"), "-o", "out.csv")
    assert [(r["speaker"], r["text"]) for r in records("out.csv")] == [
        ("A", "Do you like it?"),
        ("B", "Yes, I do."),
        ("A", "Good."),
    ]


@pytest.mark.parametrize(("form", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_formulas_are_guarded_in_a_file_but_exact_in_a_pipe(form, delimiter):
    texts = ["=so what?", "+1 to that.", "- fine", "@Ana", "-1.5", "'=real", "'tis so"]
    saved("talk.csv", "speaker,text,=note\n" + "".join(f"A,{text},-3\n" for text in texts))
    assert [row[1] for row in rows(tag("talk.csv", "--format", form).stdout, delimiter)[1:]] == texts
    tag("talk.csv", "-o", f"out.{form}")
    header, *body = rows(Path(f"out.{form}").read_text("utf-8-sig"), delimiter)
    assert [row[1] for row in body] == [
        "'=so what?",
        "'+1 to that.",
        "'- fine",
        "'@Ana",
        "-1.5",
        "''=real",
        "'tis so",
    ]
    assert (header[2], body[0][2]) == ("'=note", "-3")
    assert [record["text"] for record in records(f"out.{form}")] == texts


def test_a_workbook_has_text_cells_and_numbers():
    tag(CODE, "-o", "OUT.XLSX")
    _, *body = openpyxl.load_workbook("OUT.XLSX").active.rows
    assert [(row[1].value, row[1].data_type) for row in body] == [(r["text"], "s") for r in records(CODE)]
    assert all(0 < row[5].value <= 1 for row in body)


def test_a_cell_too_long_for_excel_is_refused_not_cut():
    saved("talk.csv", f"speaker,text,notes\nA,Hi.,{'x' * 40_000}\n")
    assert "--format csv" in tag("talk.csv", "-o", "out.xlsx", status=1).stderr
    assert not Path("out.xlsx").exists()


def test_a_folder_with_a_bad_file():
    saved("appels é/10.csv", "Who,Utterance,mood\nA,Hello.,glad\n")
    saved("appels é/2.TXT", "B: Hi.\n")
    saved("appels é/bad.json", "{")
    saved("appels é/deep/long.csv", "speaker,text\nA," + "so " * 10_001)
    for other in ("audio.mp3", ".hidden.txt", "~$open.docx"):
        saved(f"appels é/{other}", "C: No.\n")
    result = tag("appels é", status=1)
    assert [row[:4] for row in rows(result.stdout)] == [
        ["file", "speaker", "text", "mood"],
        [str(Path("appels é/2.TXT")), "B", "Hi.", ""],
        [str(Path("appels é/10.csv")), "A", "Hello.", "glad"],
    ]
    for words in ("bad.json: its JSON", "long.csv: ", '"audio.mp3"', "2 of 4 files could not be tagged"):
        assert words in result.stderr


@pytest.mark.parametrize("form", ["csv", "jsonl", "xlsx"])
def test_several_files_stay_separate_conversations_when_read_back(form):
    files = [saved(f"{name}.csv", f"call,speaker,text,{name}\n1,A,Hello.,x\n") for name in "ab"]
    tag(*files, saved("c.txt", "A: Hi.\n"), saved("d.txt", "A: Hi.\n"), "-o", f"out.{form}")
    assert [c.id for c in minicrf.read(f"out.{form}")] == ["1", "1", "c.txt", "d.txt"]


def test_a_large_folder_is_read_as_it_is_written_and_summarised(monkeypatch):
    monkeypatch.setattr("minicrf.app.tagging.transcripts.BATCH_UTTERANCES", 14)
    paths = [Path(shutil.copy(PLAIN, f"{number}.tsv")) for number in range(31)]
    assert "31 files: tab-separated table" in tag(".").stderr

    def write(file, results, *_):
        next(results)
        saved("1.tsv", "speaker\ttext\nA\tChanged.\n")
        file.write(next(results).tagged[0][0].text.encode())

    monkeypatch.setattr("minicrf.app.export.writing.write", write)
    assert tag(*map(str, paths)).stdout == "Changed."


def test_an_empty_name_is_not_the_current_folder():
    shutil.copy(PLAIN, "talk.tsv")
    assert "Name a transcript" in tag("", status=2).stderr


def test_a_convokit_corpus_is_its_utterances():
    shutil.copy(SAMPLES / "same/convokit-utterances.jsonl", "utterances.jsonl")
    saved("speakers.json", '{"Tobin": {}}')
    assert_matches(records("."), SAMPLES / "same.expected.jsonl")


@pytest.mark.parametrize("source", ["talk.tsv", "."])
def test_an_input_is_never_overwritten(source):
    shutil.copy(PLAIN, "talk.tsv")
    assert "never overwritten" in tag(source, "-o", Path("talk.tsv").resolve(), status=1).stderr
    assert Path("talk.tsv").read_bytes() == PLAIN.read_bytes()


@pytest.mark.parametrize(("output", "words"), [("out.xls", "--format"), ("nowhere/out.csv", "Cannot write")])
def test_a_bad_output_is_found_before_the_work(output, words):
    (line,) = tag(PLAIN, "-o", output, status=1).stderr.splitlines()
    assert words in line


def test_a_workbook_that_excel_has_open_on_windows_is_found_before_the_work(monkeypatch):
    def open_unless_locked(path, *args, open=Path.open, **options):
        if path.name == "out.xlsx":
            raise PermissionError(13, "Permission denied")
        return open(path, *args, **options)

    saved("out.xlsx", "old")
    monkeypatch.setattr("minicrf.util.files.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "open", open_unless_locked)
    (line,) = tag(PLAIN, "-o", "out.xlsx", status=1).stderr.splitlines()
    assert "such as Excel, has it open" in line


def test_a_model_with_its_own_labels(toy_model):
    from dataclasses import replace

    from minicrf.storage.models import save_model

    save_model(replace(toy_model, labels=["tell", "nod", "<ask>", "yes"]), Path("own.npz"))
    talk = "A: Do you like tea?\nB: Yeah.\n"
    assert [(r["act"], r["act_name"], r["group"]) for r in records("-m", "own.npz", stdin=talk)] == [
        ("<ask>", "<ask>", None),
        ("yes", "yes", None),
    ]
    page = tag("-m", "own.npz", "--format", "html", stdin=talk).stdout
    assert "&lt;ask&gt;" in page and "<ask>" not in page


def test_a_closed_pipe_ends_quietly_and_the_locale_does_not_matter():
    saved("big.tsv", "speaker\ttext\n" + f"Zoë\tYes.{' ' * 200}\n" * 2000)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with subprocess.Popen(
        [*COMMAND, "big.tsv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ascii_only
    ) as run:
        run.stdout.readline()
        assert run.stdout.readline().startswith("Zoë\t".encode())
        run.stdout.close()
        errors = run.stderr.read()
    assert b"Error" not in errors and b"Exception" not in errors


@pytest.mark.parametrize("options", [[], ["--format", "tsv"]])
def test_on_a_terminal_control_characters_do_nothing(options):
    pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")
    saved("talk.csv", 'speaker,text\nA\x1b]0;title\x07,"[red]Do you\x1b[2J like\x9b it?"\n')
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm", "COLUMNS": "140", "PYTHONUTF8": "1"}
    subprocess.run(
        [*COMMAND, "talk.csv", *options], stdout=theirs, stderr=theirs, env=environment, check=True
    )
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert rb"[red]Do you\x1b[2J like\x9b it?" in shown
    assert not any(control.encode() in shown for control in ("\x1b]", "\x1b[2J", "\x07", "\x9b"))
    # Only the table is coloured. Where colorama is installed, Numba has it reset the colours at exit.
    assert bool(re.search(rb"\x1b\[[1-9]", shown)) == (not options)
