"""Kinds, questions and action items, on tagged tables whose kinds and links are written down here."""

from pathlib import Path

import openpyxl
import pandas
import pytest

import minicrf
from minicrf.app.reports import terminal, wording
from minicrf.schemes import SWDA
from minicrf.util.errors import MinicrfError

from ..scripted import TABLE, Scripted

ACTS = {"question": "qy", "request": "ad", "offer": "oo_co_cc", "yes": "aa", "no": "ar", "thanks": "ft"}


def table(*conversations):
    """A tagged table, from lines of "speaker | text | kinds | link".

    A link is how many lines later the reply comes, or 0 for none, and perhaps a confidence.
    """
    rows = []
    for name, lines in enumerate(conversations):
        for line in lines.strip().splitlines():
            speaker, text, kinds, link = (cell.strip() for cell in f"{line}||".split("|")[:4])
            act = SWDA.acts[ACTS.get((kinds.split() or [""])[0], "sd")]
            step, confidence, *_ = [*link.split(), 0.9] if link else (0, None)
            rows.append(
                {"conversation": f"c{name}", "start": 3 * len(rows), "end": 3 * len(rows) + 2}
                | {"speaker": speaker, "text": text, "act": act.label, "act_name": act.name}
                | {"group": act.group, "confidence": 0.9, "runner_up": "sv", "kinds": kinds}
                | {"model_act": act.label, "model_kinds": kinds}
                | {"answer_row_id": row_id(len(rows) + int(step)) if int(step) else None}
                | {
                    "answer_confidence": confidence,
                    "row_id": row_id(len(rows)),
                    "spoken_order": len(rows) + 1,
                }
            )
    return pandas.DataFrame(rows)


def row_id(number):
    return f"r{0:010x}-{number:012x}"


def columns(report, name, *headings):
    return list(zip(*(report[name][heading] for heading in headings), strict=True))


QUESTIONS = """
Ana | Hi Ben, how are you?          | question greeting | 0
Ana | Is the room booked?           | question | 3
Ben | Sorry, what was that?         | question | 1
Ana | The room.
Ben | We have it all day.           | yes
Cy  | Oh, really?                   | question | 0
Cy  | Who could have known?         | question
Cy  | Hi, who is telling sales?     | question greeting | 0
Ana | Next is the survey.
Ben | How are you paying?           | question | 0 0.4
Ana | Is it long?                   | question | 1 0.3
Ben | No.                           | no
"""


def test_questions_follow_their_links_and_idle_ones_are_left_out():
    report = minicrf.report(table(QUESTIONS))
    assert columns(report, "questions", "question", "status", "answer_utterance", "yes_or_no", "wait") == [
        ("Is the room booked?", "answered", 5, "yes", 7),
        ("Sorry, what was that?", "answered", 4, None, 1),
        ("Hi, who is telling sales?", "unanswered", None, None, None),
        ("How are you paying?", "unsure", None, None, None),
        ("Is it long?", "unsure", 12, "no", 1),
    ]
    assert report["questions"]["answer_confidence"] == [0.9, 0.9, 0.9, 0.4, 0.3]
    assert columns(report, "answers", "asker", "answerer", "count", "yes", "no", "median_wait") == [
        ("Ana", "Ben", 1, 1, 0, 7),
        ("Ana", "(unsure)", 1, 0, 0, None),
        ("Ben", "Ana", 1, 0, 0, 1),
        ("Ben", "(unsure)", 1, 0, 0, None),
        ("Cy", "(nobody)", 1, 0, 0, None),
    ]
    assert "linked each question" in report.method and "within 5" not in report.method


def test_links_survive_a_sort_a_deleted_answer_and_a_correction():
    talk = table(QUESTIONS)
    talk.loc[3, ["act", "text"]] = "qy", "The room?"  # a new question, which has no link
    report = minicrf.report(talk.drop(index=11).sort_values("text"))
    found = {text: rest for text, *rest in columns(report, "questions", "question", "is_answered", "answer")}
    assert found["Is the room booked?"] == found["The room?"] == [True, "We have it all day."]
    assert found["Is it long?"] == [True, None] and "Where it gave no link" in report.method


def test_a_table_without_links_falls_back_on_the_rule_and_says_so():
    report = minicrf.report(table(QUESTIONS).drop(columns=["answer_row_id", "answer_confidence"]))
    assert dict(columns(report, "questions", "question", "answer"))["Hi, who is telling sales?"]
    assert set(report["questions"]["answer_confidence"]) == {None} and "no links" in report.method


def test_a_transcript_and_its_tagged_table_give_one_report(toy_model):
    Path("talk.tsv").write_text(TABLE)
    fresh = minicrf.report("talk.tsv", models=Scripted(toy_model))
    stored = minicrf.report(Path(__file__).parents[1] / "stored/tagged-3/tagged.csv")
    for name in "kinds", "questions", "answers", "actions", "comparisons":
        assert {**fresh[name], "file": 0, "conversation": 0} == {**stored[name], "file": 0, "conversation": 0}
    assert columns(fresh, "actions", "text", "owner", "reply") == [("Please send them.", "Ben", "Will do.")]


MEETING = """
Ana | Ben, can you share your screen?           | request | 1
Ben | Sure.                                     | yes
Ana | We should go out more.                    | request | 1
Cy  | Yes, we should.                           | yes
Ana | Ben, please pull the data before Monday.  | request | 1
Ben | Okay.
Ben | I'll have it by Friday.                   | offer
Ben | I'll also book the lab.                   | offer
Ana | Cy, could you call the printer?           | request | 1
Cy  | Sorry, not this week.                     | no
Di  | I can do that.                            | offer
Cy  | Shall I order lunch?                      | question offer | 1
Ana | No thanks.                                | no thanks
Cy  | Who is writing the minutes by tonight?    | question | 1
Ana | I will.                                   | offer
Cy  | Send me the invoice.                      | request | 0
Ana | The weather is fine.
Ben | So I'll pull that data.                   | offer
"""


def test_each_action_has_one_row_and_items_come_first():
    report = minicrf.report(table(MEETING, "Ben | I'll pull the data. | offer"))
    assert columns(report, "actions", "utterance", "is_action_item", "status", "owner", "deadline") == [
        (5, True, "accepted", "Ben", "by Friday"),
        (8, True, "promised", "Ben", None),
        (9, True, "accepted", "Di", None),
        (15, True, "promised", "Ana", "by tonight"),
        (1, True, "promised", "Ben", None),
        (16, False, "no reply", None, None),
        (12, False, "declined", None, None),
        (3, False, "agreed", None, None),
        (1, False, "accepted", None, None),
    ]
    rows = columns(report, "actions", "made_by", "accepted_by", "declined_by", "reply", "context")
    assert rows[0] == ("Ana", "Ben", None, "Okay. I'll have it by Friday.", None)
    assert rows[2] == ("Ana", "Di", "Cy", "I can do that.", None)
    assert rows[3][-1] == "Who is writing the minutes by tonight?"
    assert rows[6] == ("Cy", None, "Ana", "No thanks.", None)
    only = minicrf.report(table(MEETING), only={"speaker": "Di"})
    assert columns(only, "actions", "speaker", "text") == [("Di", "Cy, could you call the printer?")]


def test_not_minding_accepts_and_a_second_quote_is_no_moment():
    talk = """
    Ana | Would you mind getting a second quote? | request | 1
    Ben | Not at all.                            | no
    Ana | Give me a second, please.              | request | 1
    Ben | Sure.                                  | yes
    """
    rows = columns(minicrf.report(table(talk)), "actions", "is_action_item", "status", "owner")
    assert rows == [(True, "accepted", "Ben"), (False, "accepted", None)]


def test_an_unsure_link_gives_nobody_a_task():
    talk = """
    Ana | First, the migration.         | request | 2 0.3
    Ana | Ben, please check the schema. | request | 1
    Ben | Sure, after lunch.            | yes
    Ana | Cy, book the lab.             | request | 1 0.4
    Cy  | Okay.
    """
    assert columns(minicrf.report(table(talk)), "actions", "utterance", "status", "owner", "reply") == [
        (2, "accepted", "Ben", "Sure, after lunch."),
        (4, "accepted", "Cy", "Okay."),  # a prompt yes bears the link out
        (1, "unsure", None, "Sure, after lunch."),
    ]


def test_giving_way_to_a_refusal_does_not_accept_one_s_own_suggestion():
    suggestion = """
    Ana | Should we move the retro? | question request | 1
    Ben | I'd rather not.           | no
    Ana | Fine, we'll keep it.      | offer yes
    """
    request = suggestion.replace("Should we", "Could you").replace("we'll keep", "I'll do")
    rows = columns(minicrf.report(table(suggestion, request)), "actions", "text", "status", "owner")
    assert ("Should we move the retro?", "declined", None) in rows
    assert ("Could you move the retro?", "accepted", "Ana") in rows


@pytest.mark.parametrize(
    ("turn", "status"),
    [
        ("Not today. | no\nBen | Actually, wait, yes I can. | yes", "accepted"),
        ("Sure. | yes\nBen | Oh, wait, I can't, I'm in Leeds. | no", "declined"),
        ("Sure. | yes\nBen | Actually the old notes were no good. | no", "accepted"),
    ],
)
def test_a_change_of_mind_counts(turn, status):
    report = minicrf.report(table(f"Ana | Please write the notes. | request | 1\nBen | {turn}"))
    assert report["actions"]["status"] == [status]


def test_what_will_happen_to_a_customer_is_not_their_task():
    talk = """
    Agent | You should receive the parcel by Friday. | request | 1
    Ben   | Okay.                                    | yes
    Agent | You should return the old one by Monday. | request | 1
    Ben   | Okay.                                    | yes
    """
    rows = columns(minicrf.report(table(talk)), "actions", "utterance", "owner")
    assert rows == [(3, "Ben"), (1, None)]


@pytest.mark.parametrize(
    ("question", "answer", "kind", "said"),
    [
        ("Would you like a refund or a voucher?", "voucher pls", "yes", None),
        ("Would you like a refund or a voucher?", "Neither, thanks.", "no", "no"),
        ("Can you confirm your postcode?", "SW1 4AB", "yes", None),
        ("Can you confirm your postcode?", "Sure, SW1 4AB.", "yes", "yes"),
        ("Is it ready or not?", "It went out today.", "yes", "yes"),
        ("Have you asked about a mortgage?", "I'm paying in cash.", "no", "no"),
    ],
)
def test_a_choice_or_a_detail_is_neither_yes_nor_no(question, answer, kind, said):
    report = minicrf.report(table(f"Ana | {question} | question | 1\nBen | {answer} | {kind}"))
    assert report["questions"]["yes_or_no"] == [said]


def test_an_interview_s_questions_and_asides_are_no_action_items():
    talk = table("""
    Ana | Can you usually find a seat? | question request | 1
    Ben | Yes.                         | yes
    Ana | I'll skip that one.          | offer
    """)
    assert (
        minicrf.report(talk.assign(act=["qy", "ny", "oo_co_cc"]))["actions"]["is_action_item"] == [False] * 2
    )


def test_the_example_meeting_is_read_rightly_by_the_bundled_model():
    report = minicrf.report(Path(__file__).parents[2] / "examples/planning.txt")
    assert columns(report, "questions", "utterance", "status", "answer_utterance") == [
        (4, "answered", 7),
        (5, "answered", 6),
        (12, "unanswered", None),
        (21, "answered", 22),
    ]
    items = [row[1:] for row in columns(report, "actions", "is_action_item", "owner", "deadline") if row[0]]
    assert items == [("Omar", "before Monday"), ("Lin", "by Thursday"), ("Lin", "tomorrow")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Send it by the end of next week, please.", "by the end of next week"),
        ("i need it tmrw morning", "tmrw morning"),
        ("You’ll have it within 3-5 business days.", "within 3-5 business days"),
        ("Do it by Friday, 14 March.", "by Friday, 14 March"),
        ("Fix it before the board meets and tell me.", "before the board meets"),
        ("I'll have it ready for Monday.", "Monday"),
        ("Move my booking to Friday.", None),
        ("Send me last Tuesday's notes.", None),
        ("I'll send it by post, in a box.", None),
        ("Not this week.", None),
        ("Book a table for Saturday.", None),
    ],
)
def test_a_deadline_is_quoted_as_it_was_said(text, said):
    assert wording.deadline(text) == said


def test_pseudonyms_cover_actions_and_change_nothing_else(capsys):
    talk = table(MEETING.replace("by Friday", "before Cy leaves").replace("Di ", "Dilys"))
    plain, hidden = minicrf.report(talk), minicrf.report(talk, "report.html", pseudonymise=True)
    assert plain["actions"]["deadline"][0] == "before Cy leaves"
    assert hidden["actions"]["deadline"][0] == "before Person 3 leaves"
    assert hidden["actions"]["status"] == plain["actions"]["status"]
    terminal.show(hidden)
    for text in capsys.readouterr().out, Path("report.html").read_text("utf-8"), str(dict(hidden)):
        assert "pull the data" in text and not any(name in text for name in ("Ben,", "Cy ", "Dilys"))


def arms():
    """Twelve conversations. Those of the arm "new" have more thanks, always beside another kind."""
    lines = ["Ana | Okay, thanks. | yes thanks\n", "Ana | Okay. | yes\n", "Ben | It rained.\n"]
    thanks = [1 + number % 3 + 8 * (number % 2) for number in range(12)]
    talk = table(*(lines[0] * n + lines[1] * (12 - n) + lines[2] * 8 for n in thanks))
    return talk.assign(arm=[["old", "new"][at // 20 % 2] for at in talk.index])


def test_kinds_are_counted_compared_and_come_first(capsys):
    report = minicrf.report(arms(), "report.xlsx", by="arm")
    assert [row for row in columns(report, "kinds", "arm", "kind", "count", "share") if row[2]] == [
        ("old", "yes", 72, 0.6),
        ("old", "thanks", 12, 0.1),
        ("new", "yes", 72, 0.6),
        ("new", "thanks", 60, 0.5),
    ]
    compared = columns(report, "comparisons", "kind", "group", "difference", "is_clear")
    assert compared[:2] == [("yes", None, 0, False), ("thanks", None, pytest.approx(0.4), False)]
    assert "“thanks” more often for “new”" in report.findings[0] and "--codes kinds" in report.findings[0]
    assert openpyxl.load_workbook("report.xlsx").sheetnames[0] == "kinds"
    terminal.show(report)
    assert "thanks" in capsys.readouterr().out.partition("\nkind ")[2]


def test_a_sample_of_kinds_corrects_the_kinds():
    talk = arms()
    sample = pandas.DataFrame(minicrf.check(talk, "check.xlsx", by="arm", n=120, codes="kinds"))
    labels = {"Okay, thanks.": "Thanks, yes", "Okay.": "none", "It rained.": "none"}
    report = minicrf.report(
        talk, "report.html", by="arm", checked=sample.assign(label=sample.text.map(labels))
    )
    shares = {(arm, kind): share for arm, kind, share in columns(report, "kinds", "arm", "kind", "share")}
    assert (shares["old", "yes"], shares["new", "yes"], shares["new", "thanks"]) == pytest.approx(
        (0.1, 0.5, 0.5)
    )
    assert set(report["kinds"]["basis"]) == {"checked"} and set(report["groups"]["basis"]) == {"model"}
    assert columns(report, "comparisons", "kind", "is_clear") == [("yes", True), ("thanks", True)]
    assert ("(all)", "yes", 0.5, 1) in columns(report, "agreement", "arm", "kind", "precision", "recall")

    for wrong, message in (None, 'Type "none"'), ("complaint", '"complaint" is not one'):
        typed = sample.text.map(labels | {"Okay.": wrong, "It rained.": wrong and "none"})
        with pytest.raises(MinicrfError, match=message):
            minicrf.report(talk, by="arm", checked=sample.assign(label=typed))


def test_a_sample_of_acts_corrects_the_kinds_of_those_acts():
    sample = pandas.DataFrame(minicrf.check(arms(), by="arm", n=120))
    labels = sample.text.map({"Okay, thanks.": "ft", "Okay.": "b", "It rained.": "sd"})
    report = minicrf.report(arms(), by="arm", checked=sample.assign(label=labels))
    found = [row for row in columns(report, "kinds", "arm", "kind", "count", "basis") if row[2] > 0.5]
    assert found == [
        ("old", "thanks", pytest.approx(12), "checked"),
        ("new", "thanks", pytest.approx(60), "checked"),
    ]
    assert "no utterance counts in two" in report.method


def test_talk_with_only_its_own_codes_has_no_kinds():
    talk = pandas.DataFrame({"speaker": ["A", "B"], "text": ["Well?", "So."], "label": ["probe", "stall"]})
    assert not {"kinds", "actions"} & set(minicrf.report(talk))
    with pytest.raises(MinicrfError, match="needs the everyday kinds"):
        minicrf.report(talk, table="actions")


def test_a_codebook_may_name_kinds_in_a_table_that_predates_it():
    Path("book.csv").write_text("code,acts\nGratitude,kind:thanks\nRest,*\n")
    report = minicrf.report(arms(), by="arm", codebook="book.csv")
    assert ("new", "Gratitude", 60) in columns(report, "groups", "arm", "group", "count")
    assert set(report["comparisons"]["kind"]) == {None}
