import json
from dataclasses import replace

import pandas
import pytest
from click.testing import CliRunner
from minicrf.cli import main

import minicrf
from minicrf import MinicrfError, load, read
from minicrf.app.evaluation import evaluating
from minicrf.conversation import Conversation, Utterance
from minicrf.corpora import maptask, mrda, swda
from minicrf.storage.models import save_model

TALK = [("A", "Do you like tea?", "qy"), ("B", "Yeah.", "ny"), ("B", "I like tea.", "sd")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, toy_model):
    """Holds the toy model, and one that always says sd."""
    monkeypatch.chdir(tmp_path)
    save_model(toy_model, tmp_path / "toy.npz")
    bias = toy_model.parameters["emission.b"] + [100, 0, 0, 0]
    save_model(
        replace(toy_model, parameters=toy_model.parameters | {"emission.b": bias}), tmp_path / "sd.npz"
    )
    return tmp_path


def write(folder, rows, conversations=1, column="label"):
    lines = [f"{number}\t" + "\t".join(row) for number in range(conversations) for row in rows]
    (folder / "talk.tsv").write_text("\n".join([f"conversation\tspeaker\ttext\t{column}", *lines]))


def evaluate(options):
    return CliRunner().invoke(main, ["evaluate", "-m", "toy.npz", *options.split()], catch_exceptions=False)


def scores(options=""):
    return json.loads(evaluate(f"talk.tsv --json {options}").stdout)


def test_json_has_every_metric(folder):
    write(folder, [*TALK, ("A", "I like the rain.", "qy")], conversations=5)
    result = scores()
    assert (result["utterances"], result["accuracy"], result["accuracy_interval"]) == (20, 0.75, [0.75, 0.75])
    assert list(result["labels"]) == ["qy", "sd", "ny"]
    assert result["confusion"] == [[5, 5, 0], [0, 5, 0], [0, 0, 5]]
    assert result["labels"]["sd"] == {
        "utterances": 5,
        "predicted": 10,
        "precision": 0.5,
        "recall": 1,
        "f1": 2 / 3,
        "precision_interval": [0.5, 0.5],
        "recall_interval": [1, 1],
        "f1_interval": pytest.approx([2 / 3, 2 / 3]),
    }
    assert (result["macro_f1"], result["kappa"]) == pytest.approx((7 / 9, 7 / 11))


def test_python_gets_what_the_command_prints(folder):
    write(folder, TALK)
    printed = scores("--against sd.npz")
    assert evaluating.evaluate("talk.tsv", "toy.npz", against=["sd.npz"]) == printed
    conversations = read("talk.tsv", label_column="label")
    assert evaluating.evaluate(conversations, load("toy.npz"))["confusion"] == printed["confusion"]
    frame = pandas.read_csv("talk.tsv", sep="\t").rename(columns={"label": "gold"})
    assert evaluating.evaluate(frame, "toy.npz", label_column="gold")["confusion"] == printed["confusion"]
    with pytest.raises(MinicrfError, match="`text_column` is for files"):
        evaluating.evaluate("swda", "toy.npz", text_column="said")


def test_a_paired_comparison(folder):
    write(folder, TALK, conversations=5)
    other = scores("--against sd.npz")["against"]
    assert (other["accuracy"], other["difference"]) == pytest.approx((1 / 3, 2 / 3))
    assert (other["only_model_right"], other["only_other_right"]) == (10, 0)
    said = evaluate("talk.tsv --against sd.npz").stdout
    assert "+66.67 points (95% interval +66.67 to +66.67)" in said


def test_two_models_are_an_ensemble(folder):
    write(folder, TALK)
    assert scores("-m sd.npz")["accuracy"] == pytest.approx(1 / 3)


def test_unlabelled_rows_are_context_and_are_not_scored(folder):
    write(folder, [("A", "Do you like tea?", ""), ("B", "Yeah.", "Yes Answers"), ("A", "", "sd")])
    result = evaluate("talk.tsv")
    assert "100.00% (an interval needs 5 conversations)" in result.stdout
    assert "Utterances:     1\n" in result.stdout and "2 of the rows" in result.stderr


def test_a_label_that_the_model_lacks_is_an_error_of_the_models(folder):
    write(folder, [*TALK, ("A", "I like tea.", "joke\x1b[2J")])
    result = evaluate("talk.tsv")
    assert "75.00%" in result.stdout and "1 of 4 labels count as errors" in result.stderr
    assert "\x1b" not in result.output


def test_the_models_own_column_is_not_taken_for_the_truth(folder):
    write(folder, TALK, column="act")
    assert "--label-column" in evaluate("talk.tsv").stderr
    assert evaluate("talk.tsv --label-column act").exit_code == 0


def test_the_corpus_with_and_without_its_speakers(monkeypatch, toy_data):
    monkeypatch.setattr(
        swda, "load", lambda data, splits: {"valid": toy_data.valid} if "valid" in splits else {}
    )
    told, hidden = (
        json.loads(evaluate(f"swda --split valid --json {more}").stdout) for more in ("", "--hide-speakers")
    )
    assert told["utterances"] == hidden["utterances"] == sum(map(len, toy_data.valid))
    assert told["accuracy"] == 1 > hidden["accuracy"]


def test_the_calibration_error_is_of_the_scored_rows_confidences(folder):
    write(folder, [*TALK, ("A", "I like tea.", "")])
    assert scores("-m sd.npz")["calibration_error"] == pytest.approx(2 / 3)  # always sure, and right once
    said = evaluate("talk.tsv -m sd.npz").stdout
    assert "0.667 (expected calibration error, in 10 bins of equal width)" in said


def test_the_loss_without_punctuation_is_that_on_a_file_that_has_none(folder):
    talk = [("A", "Do you like tea?", "qy"), ("B", "I like tea?", "qy"), ("A", "Do you like tea.", "sd")]
    talk += [("A", "Tea?", "qy"), ("A", "Tea.", "sd")]
    write(folder, [(speaker, text[:-1], label) for speaker, text, label in talk], conversations=5)
    bare = scores()
    write(folder, talk, conversations=5)
    whole, stripped = scores(), scores("--strip-punctuation")
    loss = whole["accuracy"] - bare["accuracy"]
    assert loss > 0 and (stripped["confusion"], stripped["accuracy"]) == (bare["confusion"], bare["accuracy"])
    assert stripped["with_punctuation"] == {
        "accuracy": whole["accuracy"],
        "loss": pytest.approx(loss),
        "loss_interval": pytest.approx([loss, loss]),
    }
    said = evaluate("talk.tsv --strip-punctuation").stdout
    assert f"accuracy {whole['accuracy']:.2%} with it, {bare['accuracy']:.2%} without" in said
    assert f"Loss:           {100 * loss:.2f} points" in said


@pytest.fixture
def meeting(monkeypatch, folder, toy_model):
    """Stands in for MRDA, beside a model with its labels."""
    rows = [*zip(TALK, "QSS", strict=True), (("A", "I like the rain.", ""), "D")]
    talk = Conversation("m", [Utterance(speaker, text, label=label) for (speaker, text, _), label in rows])
    both = [replace(u, label=f"{u.label} {tag}") for u, tag in zip(talk, ["qy", "aa", "s", "s"], strict=True)]
    meetings = {False: talk, True: Conversation("m", both)}
    monkeypatch.setattr(mrda, "load", lambda data, splits, full=False: {"test": [meetings[full]]})
    save_model(replace(toy_model, labels=["S", "B", "Q", "D"]), folder / "meetings.npz")


def test_a_telephone_model_is_scored_on_meetings_in_shared_groups(meeting):
    result = json.loads(evaluate("mrda --json --against meetings.npz").stdout)
    assert "groups that it shares with swda" in result["data"]
    assert list(result["labels"]) == ["statement", "question", "unfinished"]
    assert result["confusion"] == [[2, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert result["calibration_error"] is None and result["against"]["accuracy"] == 0.5
    assert "Calibration" not in evaluate("mrda").stdout


def test_a_meeting_model_is_scored_on_its_own_labels(meeting):
    result = json.loads(CliRunner().invoke(main, ["evaluate", "mrda", "-m", "meetings.npz", "--json"]).stdout)
    assert (result["data"], list(result["labels"])) == ("mrda, test split", ["S", "Q", "D"])
    assert result["accuracy"] == 0.5 and result["calibration_error"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            "talk.tsv --label-column conversation --conversation-column label",
            "are not among those of toy.npz",
        ),
        ("talk.tsv --label-column truth", "truth"),
        ("talk.tsv --split test", "--split is for swda"),
        ("swda --label-column gold", "--label-column is for files"),
        ("swda talk.tsv", "either swda or files"),
        ("talk.tsv mrda", "either mrda or files"),
        ("missing.tsv --label-column gold", "no such file"),
    ],
)
def test_mistakes_get_a_message(folder, options, message):
    write(folder, TALK)
    result = evaluate(options)
    assert result.exit_code and message in result.stderr and not result.stdout


@pytest.fixture
def route(monkeypatch, folder, toy_model):
    """Stands in for MapTask, beside a model with some of its labels."""
    rows = zip(TALK, ["query_yn", "reply_y", "check"], strict=True)
    talk = Conversation("r", [Utterance(speaker, text, label=label) for (speaker, text, _), label in rows])
    monkeypatch.setattr(maptask, "load", lambda data, splits: {"test": [talk] * 10})
    save_model(replace(toy_model, labels=["check", "ready", "query_yn", "reply_y"]), folder / "route.npz")


def test_a_model_with_some_of_swda_s_acts_is_scored_by_kind_on_another_corpus(route):
    result = json.loads(evaluate("maptask --json --against sd.npz --strip-punctuation").stdout)
    assert "accuracy" not in result and (result["conversations"], result["utterances"]) == (10, 30)
    assert result["kinds"]["with_punctuation"]["mean"]["f1"] == pytest.approx(5 / 6)
    said = evaluate("maptask --against sd.npz").stdout
    assert "Against:        sd.npz" in said
    assert "question          20      100.0    50.0   66.7         0            -\n" in said
    assert "Mean F1: 83.33% (95% interval 83.33 to 83.33)" in said
    assert "fewer than 10 utterances of each: request, no, greeting, thanks, apology\n" in said
    assert "mean                       0.0      +83.33 (95% interval +83.33 to +83.33)" in said


def test_a_corpus_s_own_model_is_scored_on_its_labels_and_not_against_swda_s(route):
    result = evaluating.evaluate("maptask", "route.npz")
    assert result["accuracy"] == 1 and "kinds" not in result
    assert "only one of them has SwDA's acts" in evaluate("maptask --against route.npz").stderr


def test_meetings_are_scored_by_kind_too_even_beside_a_meeting_model(meeting):
    kinds = json.loads(evaluate("mrda --json --against meetings.npz").stdout)["kinds"]
    assert (kinds["scores"], kinds["mean_f1"], "against" in kinds) == ({}, None, False)
    assert {kind: n for kind, n in kinds["not_scored"].items() if n} == {"question": 1, "yes": 1}
    assert "Mean F1" not in evaluate("mrda --against sd.npz").stdout


def test_the_device_reaches_both_models(folder, monkeypatch):
    write(folder, TALK)
    asked = []
    monkeypatch.setattr(
        "minicrf.app.tagging.loading.load", lambda *paths, device: asked.append(device) or load(*paths)
    )
    scores("--against sd.npz --device auto")
    assert asked == ["auto", "auto"]


def test_corrections_alone_are_no_test_of_a_model(tmp_path):
    (talk := tmp_path / "talk.txt").write_text("A: Do you like tea?\nB: Yes.\nB: I drink it daily.\n")
    minicrf.tag_files(talk, tagged := tmp_path / "tagged.csv")
    tagged.write_text(tagged.read_text(encoding="utf-8").replace(",sd,", ",sv,", 1), encoding="utf-8")
    with pytest.raises(minicrf.MinicrfError, match="only of rows that were wrong"):
        minicrf.evaluate(tagged)
    assert minicrf.evaluate(tagged, label_column="act")["accuracy"] == pytest.approx(2 / 3)
