"""`minicrf train FILES`, `minicrf.train` and `tag --keep-labels`, with a tiny network."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from minicrf.cli import main
from numpy.testing import assert_allclose, assert_array_equal

import minicrf
from minicrf.app.codebooks import fine_tuning as own
from minicrf.corpora import mrda
from minicrf.model.config import Config
from minicrf.storage.models import load_model, save_model
from minicrf.training import loop, recipes
from minicrf.training.state import Settings

from ..reading import read_transcript

NAMES = {"sd": "NA", "b": "1", "qy": "вопрос", "ny": "None"}


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch, thread_count):
    thread_count(1)
    monkeypatch.chdir(tmp_path)
    plan = Config(embedding_size=6, hidden_size=5), Settings(learning_rate=0.05, piece=20, calibrate=True)
    monkeypatch.setattr(recipes, "recipe", lambda name, data: plan)
    monkeypatch.setattr(own, "TO_LEARN", (60, 2))


@pytest.fixture
def talk(toy_data):
    """Six conversations of triples, in a scheme of the user's own."""
    return [[(u.speaker, u.text, NAMES[u.label]) for u in c] for c in toy_data.train[:6]]


def saved(conversations, name="talk.csv", column="label"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        rows = [[number, *row] for number, rows in enumerate(conversations) for row in rows]
        csv.writer(file).writerows([["call", "speaker", "text", column], *rows])
    return name


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def assert_same(path, other):
    first, second = load_model(Path(path)), load_model(Path(other))
    for name, value in first.parameters.items():
        assert_array_equal(value, second.parameters[name])
    for key in "validation", "cross_validation":
        assert first.training.get(key) == second.training.get(key)


@pytest.fixture
def fits(monkeypatch):
    """The state and the data of each run of the loop."""
    seen, fit = [], loop.fit
    monkeypatch.setattr(
        loop, "fit", lambda *arguments, **options: seen.append(arguments[:2]) or fit(*arguments, **options)
    )
    return seen


def test_it_learns_any_labels_and_says_how_sure_the_figure_is(talk):
    result = run("train", saved(talk, column="code"), "--label-column", "code")
    assert re.fullmatch(
        r"Validation accuracy: [\d.]+% of \d+ labels \(95% interval \d+ to \d+\)\n"
        r".*commonest label gets [\d.]+%\.\n\nMacro-F1: .*\nCohen's kappa: .*"
        r"\nCalibration: .*\nBaseline: .*\n"
        r"\nLabel +Utterances +Precision +Recall +F1 .*\n(.+\n)+Too rare .*\n"
        r"\n.*minicrf tag -m talk.npz transcript.tsv\n",
        result.stdout,
    )
    assert "only a rough idea" in result.stderr
    tagger = minicrf.load("talk.npz")
    assert set(tagger.labels) == set(NAMES.values())
    assert [each.act for each in tagger.tag([("A", "I like tea."), ("B", "Do you like tea?")])] == [
        "NA",
        "вопрос",
    ]
    about = run("info", "talk.npz").stdout
    assert "a user's labels, 6 conversations" in about and "Validation:" in about and "Licence" not in about
    warnings = run("tag", saved([[("A", "Это совсем другие слова здесь.", "")]]), "-m", "talk.npz").stderr
    assert "another language, or from too little text" in warnings and "English" not in warnings


def test_python_trains_the_same_model(talk):
    run("train", saved(talk), "--max-epochs", 2)
    tagger = minicrf.train("talk.csv", "path.npz", max_epochs=2)
    as_pandas_gives = [[(who, text, 1.0 if x == "1" else x) for who, text, x in rows] for rows in talk]
    minicrf.train(as_pandas_gives, "triples.npz", max_epochs=2)
    assert_same("talk.npz", "path.npz")
    assert_same("talk.npz", "triples.npz")
    assert tagger.training["validation"] == load_model(Path("talk.npz")).training["validation"]
    before = set(Path().iterdir())
    assert minicrf.train(minicrf.read("talk.csv", label_column="label"), max_epochs=2).labels == tagger.labels
    assert set(Path().iterdir()) == before
    with pytest.raises(TypeError, match="conversation 1 holds 'A'"):
        minicrf.train([("A", "Hi.", "greeting")])


def test_a_label_that_is_only_in_the_held_out_part_is_learnt(monkeypatch):
    monkeypatch.setattr(own, "ENOUGH_TO_SPARE", 0)
    rows = [("A", "Why?", "ask"), ("B", "Hm.", float("nan")), ("B", "Because.", "tell")] * 6
    tagger = minicrf.train([[*rows, *[("A", "Good bye now!", "leave")] * 2], [("C", "No label here.", None)]])
    assert (tagger.training["validation"]["labels"], tagger.training["validation"]["accuracy"]) == (2, 0)
    assert tagger.tag([("A", "Why?"), ("B", "Because."), ("A", "Good bye now!")])[2].act == "leave"
    assert (tagger.training["labelled"], tagger.training["utterances"]) == (14, 21)


def test_with_a_handful_of_labels_none_is_held_out(fits):
    result = run("train", saved([[("A", "Why?", "ask"), ("B", "Because.", "tell")]]), "--max-epochs", 2)
    assert "accuracy is unknown" in result.stderr and "accuracy" not in result.stdout
    assert len(fits) == 1
    assert "accuracy" not in run("info", "talk.npz").stdout


@pytest.mark.parametrize(("spare", "runs"), [(5000, 2), (0, 1)])
def test_with_enough_labels_the_held_out_ones_choose_the_epoch(talk, monkeypatch, fits, spare, runs):
    monkeypatch.setattr(own, "ENOUGH_TO_CHOOSE", 1)
    monkeypatch.setattr(own, "ENOUGH_TO_SPARE", spare)
    record = minicrf.train(talk).training
    accuracies = [epoch["accuracy"] for epoch in record["history"]]
    assert len(accuracies) == record["best_epoch"] + 5
    assert record["validation"]["accuracy"] == pytest.approx(max(accuracies))
    assert len(fits) == runs
    assert fits[-1][0].best_epoch == record["best_epoch"]
    assert (record["conversations"] == 6) == (runs == 2)


def test_the_kept_model_takes_the_temperature_of_the_held_out_labels(talk, monkeypatch, fits):
    asked = []
    monkeypatch.setattr(own, "temperature", lambda model, examples, _: asked.append(model) or 2.0)
    minicrf.train(talk, "talk.npz", max_epochs=1)
    (trial, _), (again, _) = fits
    assert_array_equal(asked[0].parameters["G0"], trial.best["G0"])
    for name, value in load_model(Path("talk.npz")).parameters.items():
        is_score = name in ("emission.W", "emission.b", "G0", "G1")
        assert_allclose(value * (2 if is_score else 1), again.best[name])


def test_a_fold_has_no_part_in_the_training_that_it_scores(talk, monkeypatch, fits):
    monkeypatch.setattr(own, "ENOUGH_TO_CHOOSE", 1)
    scored, score = [], own._score

    def spy(job, model, seen, unseen):
        scored.append(({c.id for c in unseen}, fits[-2:]))
        return score(job, model, seen, unseen)

    monkeypatch.setattr(own, "_score", spy)
    result = run("train", saved(talk), "--folds", 3, "--max-epochs", 1)
    assert sorted(id for ids, _ in scored[1:] for id in ids) == list("012345")
    for ids, runs in scored[1:]:
        assert ids.isdisjoint(c.id for _, data in runs for c in [*data.train, *data.valid])
    assert re.search(rf"Cross-validation accuracy: [\d.]+% of {sum(map(len, talk))} labels", result.stdout)


@pytest.mark.parametrize(
    ("enough", "stop_at"), [(1, 3), (1, 6), (100, 5)], ids=["trial", "fold", "few labels"]
)
def test_ctrl_c_then_resume_ends_as_an_unbroken_run(talk, monkeypatch, enough, stop_at):
    monkeypatch.setattr(own, "ENOUGH_TO_CHOOSE", enough)
    command = "train", saved(talk), "--folds", 2, "--max-epochs", 3
    steps, epochs = loop.steps, []

    def counting(*arguments):
        epochs.append(None)
        if len(epochs) == stop_at:
            raise KeyboardInterrupt
        return steps(*arguments)

    monkeypatch.setattr(loop, "steps", counting)
    assert "--resume" in run(*command, status=130).stderr
    assert "Resuming after epoch" in run(*command, "--resume").stderr
    run(*command, "-o", "unbroken.npz")
    assert_same("talk.npz", "unbroken.npz")
    saved(talk[::-1])
    assert "other data" in run(*command, "--resume", status=1).stderr


def test_finished_folds_are_not_done_again(talk, fits):
    first = run("train", saved(talk), "--folds", 2, "--max-epochs", 1)
    fits.clear()
    assert run("train", "talk.csv", "--folds", 2, "--max-epochs", 1, "--resume").stdout == first.stdout
    assert [len(data.train) for _, data in fits[1:]] == [6]  # only the last training, on all labels


def test_a_run_from_a_built_in_model_resumes_after_a_release_replaces_it(talk, toy_model, monkeypatch):
    monkeypatch.setattr("minicrf.storage.built_in.FOLDER", Path())
    for data, flags in ("swda", []), ("swda + ami", ["--resume"]):
        save_model(replace(toy_model, training={"data": data}), Path("bundled.npz"))
        result = run("train", saved(talk), "--from", "bundled", "--max-epochs", 1, *flags)
    assert "Resuming after epoch 1" in result.stderr
    Path("bundled.npz").rename("open.npz")
    assert "another --from" in run("train", "talk.csv", "--from", "open", "--resume", status=1).stderr


def test_starting_from_a_model(talk, toy_model):
    save_model(replace(toy_model, corpora=("swda",)), Path("base.npz"))
    corrections = [
        [(who, text, {"NA": "SD", "вопрос": "Yes-No-Question"}.get(x)) for who, text, x in c] for c in talk
    ]
    result = run("train", saved(corrections), "--from", "base.npz", "--max-epochs", 1)
    assert "the starting model gets 100.00%" in result.stdout
    assert load_model(Path("talk.npz")).labels == toy_model.labels
    doubled = {name: 2 * value for name, value in toy_model.parameters.items()}
    save_model(replace(toy_model, parameters=doubled), Path("other.npz"))
    assert "another --from" in run("train", "talk.csv", "--from", "other.npz", "--resume", status=1).stderr

    run("train", saved(talk, "next.csv"), "--from", "talk.npz", "--max-epochs", 1)
    assert set(load_model(Path("next.npz")).labels) == set(NAMES.values())
    about = run("info", "next.npz").stdout
    assert "an earlier model (swda)" in about and "non-commercial" in about


def test_a_folder_called_swda_is_not_the_corpus(talk):
    Path("swda").mkdir()
    saved(talk, "swda/talk.csv")
    run("train", "./swda", "--max-epochs", 1)
    assert "Licence" not in run("info", "swda.npz").stdout


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("talk.csv -o talk.csv --force", 1, "one of the inputs"),
        (". -o talk.csv --force", 1, "one of the inputs"),
        ("talk.csv --from base.npz -o base.npz --force", 1, "the model to start from"),
        ("talk.csv -o absent/model.npz", 1, "Cannot write"),
        ("talk.csv --from absent.npz", 1, "Cannot read the model"),
        ("talk.csv --from base.npz --variant b", 1, "Leave out --variant"),
        ("talk.csv --variant c --matrices 3", 1, "cannot have three matrices"),
        ("talk.csv --folds 7", 1, "7 folds from 6 conversations"),
        ("talk.csv --label-column code", 1, 'no column "code"'),
        ("talk.csv --data corpus.zip", 2, "not for files"),
        ("talk.csv swda", 2, "either corpora or files"),
        ("mrda --folds 2", 2, "--folds is for files"),
    ],
)
def test_mistakes_are_found_before_training(talk, toy_model, options, status, words):
    saved(talk)
    save_model(toy_model, Path("base.npz"))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("train", *options.split(), status=status)
    assert words in result.stderr and "Training" not in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_only_the_options_that_are_given_change_the_recipe(toy_data, monkeypatch):
    asked, settings = [], Settings(max_epochs=1, batch_size=2)
    config = Config(variant="a2", encoder="bilstm", embedding_size=6, hidden_size=5)
    monkeypatch.setattr(recipes, "recipe", lambda name, data: asked.append(name) or (config, settings))
    monkeypatch.setattr(mrda, "LABELS", toy_data.labels)
    monkeypatch.setattr(mrda, "load", lambda _: dict.fromkeys(["train", "valid", "test"], toy_data.valid[:2]))
    Path("corpus.zip").touch()
    assert "Test accuracy" in run("train", "mrda", "--data", "corpus.zip").stdout
    assert load_model(Path("mrda.npz")).config == config
    options = "--recipe paper --variant a --matrices 3 --batch-size 1 --force"
    run("train", "mrda", "--data", "corpus.zip", *options.split())
    model = load_model(Path("mrda.npz"))
    assert model.config == replace(config, variant="a", matrices=3)
    assert Settings(**model.training["settings"]) == replace(settings, batch_size=1)
    assert asked == ["best", "paper"]


def test_kept_labels_come_back_with_new_acts_in_place_of_the_old(toy_model):
    save_model(toy_model, Path("toy.npz"))
    rows = [("A", "Do you like tea?", "SD"), ("B", "Do you like tea?", ""), ("A", "Yeah.", "")]
    run("tag", saved([rows]), "-m", "toy.npz", "-o", "tagged.csv")
    lines = run(
        "tag", "tagged.csv", "-m", "toy.npz", "--keep-labels", "--format", "jsonl"
    ).stdout.splitlines()
    kept, free, _ = map(json.loads, lines)
    assert (kept["label"], kept["act"], kept["confidence"], free["act"]) == ("SD", "sd", 1, "qy")
    assert "input_act" not in kept

    saved([[("A", "Hi.", "joke")]], column="code")
    command = "tag", "talk.csv", "-m", "toy.npz", "--label-column", "code"
    assert 'talk.csv: The label "joke"' in run(*command, "--keep-labels", status=1).stderr
    assert "is for --keep-labels" in run(*command, status=2).stderr
    assert "Leave out --split" in run(*command, "--keep-labels", "--split", status=2).stderr


def test_a_user_s_question_is_not_shown_as_switchboard_s(toy_model, capsys):
    from minicrf.app.export import terminal
    from minicrf.app.export.results import Result
    from minicrf.app.transcripts.table import Options

    save_model(replace(toy_model, labels=["tell", "nod", "question", "a-rather-long-reply"]), Path("own.npz"))
    saved([[("A", "Do you like tea?", ""), ("B", "Yeah.", "")]])
    page = run("tag", "talk.csv", "-m", "own.npz", "--format", "html").stdout
    assert re.findall(r'<li class="(c\d)"', page) == ["c2", "c3"]  # a colour for each label, by its place
    assert not re.search("Any question|asks for something|>Group<", page)

    transcript = read_transcript(Path("talk.csv"), Options())
    tagger = minicrf.load("own.npz")
    terminal.show([Result(transcript, list(tagger.tag_many(transcript.conversations)))], False, tagger.scheme)
    header, _, reply = capsys.readouterr().out.splitlines()
    assert header.split() == ["speaker", "text", "act", "conf."]
    assert reply.split()[:3] == ["B", "Yeah.", "a-rather-long-reply"]
