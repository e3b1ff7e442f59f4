"""Each table of a report, on tagged talk whose right answers can be counted by hand."""

import numpy as np
import pandas
import pytest

import minicrf

TALK = [  # two calls; a row's last cells are its act and its confidence
    ("1", 0, 2, "Ana", "Is it far?", "qy"),
    ("1", 2, 3, "Ben", "Um,", "%", 0.3),
    ("1", 3, 4, "Cy", "Yes.", "ny"),
    ("1", 4, 10, "Cy", "It takes an hour.", "sd"),
    ("1", 10, 12, "Ben", "Where is it?", "qw", 0.4),
    ("1", 12, 13, "Ana", "Uh-huh.", "b"),
    ("1", 13, 16, "Ben", "I will look it up.", "sd"),
    ("1", 16, 18, "Ana", "We went home.", "sd"),
    ("1", 18, 19, "Ana", "Who has time?", "qh"),
    ("1", 19, 20, "Ana", "Do you?", "qy"),
    ("2", 0, 1, "Ben", "No.", "nn"),
]


@pytest.fixture
def report(tagged):
    return minicrf.report(tagged("call start end speaker text", TALK))


def indexed(table, *index):
    return pandas.DataFrame(table).set_index(list(index)).sort_index()


def test_counts_shares_and_rates(report):
    groups = indexed(report["groups"], "speaker", "group")
    assert groups.loc["Ana", "question"].to_dict() == pytest.approx(
        {"count": 3, "share": 3 / 5, "utterances": 5, "conversations": 1, "per_conversation": 3}
        | {"per_1000_words": 3000 / 12, "per_minute": 180 / 7, "doubtful": 0, "basis": "model"}
    )
    assert groups.loc["Ben", "question"][["per_conversation", "doubtful"]].tolist() == [0.5, 1]
    assert groups.loc["Cy", "question"]["count"] == 0 and groups["count"].sum() == len(TALK)
    assert indexed(report["acts"], "speaker", "act").loc["Ana", "qy"][["act_name", "count"]].tolist() == [
        "Yes-No-Question",
        2,
    ]
    speakers = indexed(report["speakers"], "speaker")
    assert speakers.loc["Ben", ["utterances", "turns", "words", "seconds", "doubtful"]].tolist() == [
        4,
        4,
        10,
        7,
        0.5,
    ]
    assert speakers.loc["Cy", ["turns", "n_answer"]].tolist() == [1, 1]


def test_every_table_suits_pandas_and_holds_plain_values(report):
    for name, table in report.items():
        assert len(pandas.DataFrame(table)) > 0 or name == "actions", name  # this talk has no request
        assert {type(value) for column in table.values() for value in column} <= {
            str,
            int,
            float,
            bool,
            type(None),
        }
        assert not any(value != value for column in table.values() for value in column)


def test_sentences_that_share_their_row_s_times_count_them_once(tagged):
    rows = [(0, 6, "Ana", "We left.", "sd"), (0, 6, "Ana", "It rained.", "sd"), (5, 8, "Ben", "Oh.", "b")]
    assert minicrf.report(tagged("start end speaker text", rows))["speakers"]["seconds"] == [6, 3]


def test_sequences_part_speakers_and_never_cross_conversations(report):
    table = indexed(report["sequences"], "next_speaker", "group", "next_group")
    assert table.observed.groupby("next_speaker").sum().to_dict() == {"new": 6, "same": 3}
    assert table.loc["same"].query("observed > 0").index.tolist() == [
        ("answer", "statement"),
        ("question", "question"),
        ("statement", "question"),
    ]
    cell = table.loc["new", "question", "unfinished"]  # 2 pairs start so, and 1 of 6 ends so
    residual = (1 - 1 / 3) / np.sqrt(1 / 3 * (1 - 2 / 6) * (1 - 1 / 6))
    assert cell.tolist() == pytest.approx([1, 0.5, 1 / 3, residual, 1])
    assert sum(report["act_sequences"]["observed"]) == sum(report["condition_sequences"]["observed"]) == 9


def test_who_answers(report):
    questions = pandas.DataFrame(report["questions"])
    assert questions.question.tolist() == ["Is it far?", "Where is it?", "Do you?"]
    assert report["questions"]["answer"] == ["Yes.", None, None]  # the asker went on; the call ended
    answers = indexed(report["answers"], "asker", "answerer")
    assert answers.share.to_dict() == {("Ana", "(nobody)"): 0.5, ("Ana", "Cy"): 0.5, ("Ben", "(nobody)"): 1}


def test_over_time(tagged):
    rows = [
        (call, "Ana", "So.", act)
        for call in (1, 2)
        for act in ["fp", "sd", "qy", "sd", "fc"]
        for _ in range(call)
    ]
    table = pandas.DataFrame(minicrf.report(tagged("call speaker text", rows))["timeline"]).query("count > 0")
    assert table[["part", "group", "count"]].to_numpy().tolist() == [
        [part, group, 3]
        for part, group in enumerate(["social", "statement", "question", "statement", "social"], 1)
    ]


def test_roll_ups(report, study):
    turns = pandas.DataFrame(report["turns"])
    assert turns.turn.tolist() == [1, 2, 3, 4, 5, 6, 7, 1]
    third = turns.iloc[2][["text", "acts", "start", "end", "words", "n_answer"]]
    assert third.tolist() == ["Yes. It takes an hour.", "ny; sd", 3, 10, 5, 1]
    conversations = pandas.DataFrame(minicrf.report(study(4), by="conversation")["conversations"])
    assert conversations[["conversation", "arm", "act_qy", "utterances"]].to_numpy().tolist()[:2] == [
        ["c0", "old", 2, 40],
        ["c1", "new", 13, 40],
    ]


def test_comparisons_resample_conversations(study):
    from scipy import stats

    coded = pandas.read_csv(study()).assign(label=lambda frame: frame.act)
    report = minicrf.report(coded, by="arm", only={"speaker": "ana"})
    table = pandas.DataFrame(report["comparisons"])
    asked = np.array([2 + 10 * (number % 2) + number % 3 for number in range(12)]) / 20
    row = table.query("act == 'qy'").iloc[0]
    assert row[["arm", "versus", "conversations", "shared_conversations"]].tolist() == ["new", "old", 6, 0]
    assert row.is_clear and row.basis == "labels"
    assert row.difference == pytest.approx(asked[1::2].mean() - asked[::2].mean())
    assert row.low <= stats.ttest_ind(asked[1::2], asked[::2]).confidence_interval().low < row.high
    assert table.p_holm.min() == pytest.approx(len(table) * table.p.min())
    assert set(table.group) == {"question", "statement"}  # Ben is not counted
    assert "common for “new” than for “old”" in report.findings[0]
    assert all(
        words in report.method for words in ["Holm's correction for 4 comparisons", minicrf.__version__]
    )
    assert "paired" not in report.method and "paired" in minicrf.report(study()).method


def test_many_utterances_do_not_make_up_for_few_conversations(study):
    report = minicrf.report(study(9), by="arm")
    table = report["comparisons"]
    assert (
        set(table["low"]) == set(table["p"]) == set(table["is_clear"]) == {None} and min(table["count"]) > 0
    )
    assert set(table["note"]) == {
        "No interval: it needs 5 conversations on each side, and there are 4 conversations against 5."
    }
    assert "too few conversations" in report.findings[0]


def test_many_conditions_are_each_compared_with_the_rest(study):
    table = pandas.DataFrame(minicrf.report(study(6), by="conversation")["comparisons"])
    row = table.query("conversation == 'c0' and act == 'qy'").iloc[0]
    assert row[["versus", "count", "versus_count"]].tolist() == ["(the others)", 2, 46]
