"""Kinds and links in what `tag` writes, and in what is read back after a person has worked on it."""

import io
from pathlib import Path

import pandas
import pytest

import minicrf
from minicrf.app.export import terminal
from minicrf.app.export.results import Result
from minicrf.app.tagging.reading import read_transcripts
from minicrf.app.transcripts import codebooks
from minicrf.app.transcripts.read_back import has_links, read_back
from minicrf.app.transcripts.table import Options
from minicrf.schemes import SWDA

from .. import spreadsheet
from ..scripted import MEETING, TABLE, Scripted

STORED = Path(__file__).parents[1] / "stored"
FORMS = ["csv", "jsonl", *(pytest.param(form, marks=pytest.mark.slow) for form in ("tsv", "xlsx"))]
KINDS = {text: kinds for _, text, _, kinds, _ in MEETING}
LINKS = {text: link for _, text, _, _, link in MEETING}
FIGURES, ROOM, RAIN, HAVE, SEND, WILL, THANKS = KINDS
OURS = "act act_name group confidence runner_up kinds model_act model_kinds".split()  # noqa: SIM905
OURS += ["answer_row_id", "answer_confidence", "row_id", "spoken_order"]


@pytest.fixture(autouse=True)
def meeting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("meeting.tsv").write_text(TABLE)


@pytest.fixture(scope="module")
def tagger(toy_model):
    return Scripted(toy_model)


def tag(tagger, source="meeting.tsv", output="t.csv", **options):
    minicrf.tag_files(source, output, models=tagger, **options)
    return output


def transcript_of(path):
    [transcript] = read_transcripts([Path(path)], Options())
    return transcript


def rows_of(path, **options):
    return [row for rows in read_back(transcript_of(path), **options) for row in rows]


def kinds_in(path, **options):
    return {row.utterance.text: row.kinds for row in rows_of(path, **options)}


def links_in(path):
    texts = {None: None} | {row.id: row.utterance.text for row in rows_of(path)}
    return {
        row.utterance.text: (texts.get(row.answer, "gone"), row.answer_confidence) for row in rows_of(path)
    }


def without(path, *columns):
    records = [{name: row[name] for name in row if name not in columns} for row in spreadsheet.load(path)]
    return spreadsheet.save(path, records)


@pytest.mark.parametrize("form", FORMS)
def test_a_table_has_them_and_reads_back_as_the_fresh_results_however_it_is_sorted(form, tagger):
    path = tag(tagger, output=f"t.{form}")
    records = spreadsheet.load(path)
    assert list(records[0])[-len(OURS) :] == OURS
    assert [record["kinds"] or "" for record in records] == list(map(" ".join, KINDS.values()))
    assert records[0]["answer_row_id"] == records[3]["row_id"]
    fresh = rows_of("meeting.tsv", fresh=list(tagger.tag_many(transcript_of("meeting.tsv").conversations)))
    spreadsheet.sort(path, "text")
    assert [row[1:] for row in rows_of(path)] == [row[1:] for row in fresh]
    assert (kinds_in(path), links_in(path), has_links(transcript_of(path).table)) == (KINDS, LINKS, True)
    again = tag(tagger, path, f"again.{form}")
    assert list(spreadsheet.load(again)[0]) == list(records[0]) and links_in(again) == LINKS


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "xlsx"])
def test_the_stored_tables_open(form):
    assert (kinds_in(STORED / f"tagged-3/tagged.{form}"), links_in(STORED / f"tagged-3/tagged.{form}")) == (
        KINDS,
        LINKS,
    )
    for older in (STORED / f"tagged-{version}/tagged.{form}" for version in (1, 2)):
        assert {(row.kinds, row.answer_confidence) for row in rows_of(older)} == {(None, None)}
        assert not has_links(transcript_of(older).table)


@pytest.mark.parametrize("name", ["tiers-2/talk.eaf", "tiers-2/talk.TextGrid", "project-2/talk.qdpx"])
def test_tiers_and_projects_have_kinds_and_keep_a_persons_apart(name, tagger):
    spreadsheet.edit(tag(tagger), {RAIN: {"kinds": "no"}, ROOM: {"label": "sd"}})
    for path in STORED / name, tag(tagger, "t.csv", Path(name).name):
        assert kinds_in(path) == KINDS | {RAIN: ("no",), ROOM: ()}
        assert [(row.act, row.model_kinds, row.label) for row in rows_of(path)][1:3] == [
            ("qy", (), "sd"),
            ("sd", (), None),
        ]
    if name.endswith("qdpx"):
        assert codebooks.of(path).acts.keys() == SWDA.acts.keys()


def test_a_deleted_reply_is_not_taken_for_no_reply(tagger):
    spreadsheet.save(
        tag(tagger), [row for row in spreadsheet.load("t.csv") if row["text"] not in (HAVE, RAIN)]
    )
    assert [links_in("t.csv")[text] for text in (FIGURES, ROOM, SEND)] == [
        ("gone", 0.9),
        LINKS[ROOM],
        LINKS[SEND],
    ]
    assert not has_links(transcript_of(without("t.csv", "row_id")).table)


def test_links_stay_within_each_of_several_interleaved_conversations(tagger):
    lines = [f'{call},{who},"{text}"\n' for who, text, *_ in MEETING for call in "12"]
    Path("calls.csv").write_text("call,speaker,text\n" + "".join(lines))
    records = spreadsheet.load(tag(tagger, ["calls.csv", "meeting.tsv"]))
    ids = [record["row_id"] for record in records]
    assert [ids.index(records[at]["answer_row_id"]) for at in (0, 1, 14)] == [6, 7, 17]


@pytest.mark.parametrize("column", ["act", "label"])
@pytest.mark.parametrize(
    ("text", "label", "kinds", "is_linked"),
    [
        (FIGURES, "ad", ("request", "greeting"), True),
        (FIGURES, "Open-Question", ("question", "greeting"), True),
        (ROOM, "SD", (), False),
        (RAIN, "ng", ("no",), False),
        (WILL, "ar", ("no",), False),
        (WILL, "aa", ("offer", "yes"), False),
        (THANKS, "fc", ("closing",), False),
        (ROOM, "joke", ("question",), True),
    ],
)
def test_no_kind_contradicts_a_corrected_act(column, text, label, kinds, is_linked, tagger):
    spreadsheet.edit(tag(tagger), {text: {column: label}})
    for path in "t.csv", tag(tagger, "t.csv", "again.csv"):
        assert kinds_in(path) == KINDS | {text: kinds}
        assert links_in(path)[text] == (LINKS[text] if is_linked else (None, None))
    if column == "act":
        assert spreadsheet.load("again.csv")[list(KINDS).index(text)]["kinds"] == " ".join(kinds)


def test_a_users_own_codes_change_kinds_only_through_their_codebook(tagger):
    spreadsheet.edit(tag(tagger), {ROOM: {"label": "B"}, SEND: {"label": "A"}, THANKS: {"label": "C"}})
    assert kinds_in("t.csv") == KINDS
    book = codebooks.from_rows([["code", "acts"], ["A", "question"], ["B", "request"], ["C", "*"]], "book")
    assert kinds_in("t.csv", codebook=book) == KINDS | {ROOM: ("request",), SEND: ("question",)}


def test_kinds_that_a_person_typed_count_and_outlast_any_model(tagger, toy):
    spreadsheet.edit(tag(tagger), {RAIN: {"kinds": "Apology, no"}, ROOM: {"kinds": ""}})
    for path in "t.csv", tag(tagger, "t.csv", "again.csv"):
        assert kinds_in(path) == KINDS | {RAIN: ("no", "apology"), ROOM: ()}
        assert [row.model_kinds for row in rows_of(path)] == list(KINDS.values())
        assert links_in(path)[ROOM] == (None, None)
    assert spreadsheet.load(tag(toy, "t.csv", "toy.csv"))[2]["kinds"] == "Apology, no"


def test_a_word_that_is_no_kind_is_warned_of_and_kept(tagger, caplog):
    spreadsheet.edit(tag(tagger), {ROOM: {"kinds": "complaint by Ben"}})
    assert kinds_in("t.csv") == KINDS and '"complaint by Ben"' in caplog.text
    record = spreadsheet.load(tag(tagger, "t.csv", "again.csv", pseudonymise=True))[1]
    assert record["kinds"].startswith("complaint by Person") and record["minicrf_kinds"] == "question"


@pytest.mark.parametrize("value", ["urgent", "no"])
@pytest.mark.parametrize("start", ["transcript", "tagged by a model with no kinds", "five columns"])
def test_a_users_own_column_of_that_name_is_never_lost(start, value, tagger, toy):
    path = "meeting.tsv" if start == "transcript" else tag(toy)
    if start == "five columns":
        without(path, "model_act", "row_id", "spoken_order")
    spreadsheet.edit(path, {text: {"kinds": value, "answer_confidence": "high"} for text in KINDS})
    for output in "once.csv", "twice.csv":
        records = spreadsheet.load(path := tag(tagger, path, output))
        assert {(record["kinds"], record["answer_confidence"]) for record in records} == {(value, "high")}
        assert len(records[0]) == 5 + len(OURS) and (kinds_in(path), links_in(path)) == (KINDS, LINKS)
    assert spreadsheet.load(tag(tagger, path, "t.jsonl"))[0]["input_kinds"] == value
    assert kinds_in(without(path, "minicrf_kinds")) == KINDS
    assert spreadsheet.load(tag(tagger, path, "thrice.csv"))[0]["kinds"] == value


def test_kinds_are_read_when_our_other_columns_are_gone_or_moved(tagger):
    records = spreadsheet.load(tag(tagger))
    spreadsheet.save("moved.csv", [{"kinds": None} | record for record in records])
    assert kinds_in(spreadsheet.edit("moved.csv", {RAIN: {"kinds": "no"}})) == KINDS | {RAIN: ("no",)}
    assert kinds_in(without("t.csv", *OURS[6:])) == KINDS


def test_talk_that_was_pasted_in_from_an_older_table_has_unknown_kinds(tagger):
    older = spreadsheet.load(STORED / "tagged-2/tagged.csv")[:3]
    older = [
        {name: record[name] for name in ("speaker", "text", *OURS) if name in record} for record in older
    ]
    spreadsheet.save("both.csv", [*spreadsheet.load(tag(tagger)), *older])
    assert kinds_in("both.csv") == KINDS | dict.fromkeys(record["text"] for record in older)


def test_a_frame_has_them_and_can_be_tagged_again(tagger):
    frame = tagger.tag(pandas.read_csv("meeting.tsv", sep="\t"))
    assert list(frame)[3:] == OURS and list(frame.kinds) == list(map(" ".join, KINDS.values()))
    assert frame.answer_row_id[0] == frame.row_id[3] and frame.answer_confidence.dtype == float
    frame.loc[1, "act"] = "sd"
    again = tagger.tag(pandas.read_csv(io.StringIO(frame.to_csv(index=False))))
    assert list(again) == list(frame) and list(again.kinds[:3]) == ["question greeting", "", ""]


@pytest.mark.parametrize("form", ["tsv", "jsonl"])
def test_a_followed_stream_has_kinds_but_no_links(form, tagger, monkeypatch):
    monkeypatch.setattr("minicrf.app.transcripts.following.blocks", lambda _: (b for b in [TABLE.encode()]))
    path = tag(tagger, output=f"live.{form}", follow=True)
    assert kinds_in(path) == KINDS and "answer_row_id" not in spreadsheet.load(path)[0]


def test_a_terminal_shows_kinds(tagger, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    transcript = transcript_of("meeting.tsv")
    terminal.show([Result(transcript, list(tagger.tag_many(transcript.conversations)), True)], False, SWDA)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == [
        "speaker text kinds act name conf.",
        f"Ana {FIGURES} question greeting qw Wh-Question 95%",
    ]
