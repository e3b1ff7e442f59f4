"""Scores as lines of text, for `evaluate` and `train`."""

from collections.abc import Iterator
from typing import Any

FEWEST_FOR_A_TREND = 100  # labels
MOST_TO_SETTLE = 20  # disagreements to print

Scores = dict[str, Any]  # as `minicrf.evaluation.scoring.summary` gives them


def interval(ends: tuple[float, float] | None, sign: str = "") -> str:
    from minicrf.evaluation.intervals import FEWEST_CONVERSATIONS

    if ends is None:
        return f"an interval needs {FEWEST_CONVERSATIONS} conversations"
    return f"95% interval {100 * ends[0]:{sign}.2f} to {100 * ends[1]:{sign}.2f}"


def overall(scores: Scores) -> Iterator[str]:
    from minicrf.evaluation.metrics import CALIBRATION_BINS as BINS

    majority = scores["majority"]
    yield f"Accuracy:       {scores['accuracy']:.2%} ({interval(scores['accuracy_interval'])})"
    yield f"Macro-F1:       {scores['macro_f1']:.2%} ({interval(scores['macro_f1_interval'])})"
    yield _kappa(scores)
    if (error := scores["calibration_error"]) is not None:
        yield f"Calibration:    {error:.3f} (expected calibration error, in {BINS} bins of equal width)"
    yield (
        f'Baseline:       always "{majority["label"]}" gets accuracy {majority["accuracy"]:.2%} '
        f"and macro-F1 {majority['macro_f1']:.2%}"
    )


def _kappa(scores: Scores) -> str:
    if scores["kappa"] is None:
        return "Cohen's kappa:  undefined"
    ends = scores["kappa_interval"]
    return f"Cohen's kappa:  {scores['kappa']:.3f}" + (
        " (95% interval {:.3f} to {:.3f})".format(*ends) if ends else ""
    )


def each_label(scores: Scores) -> Iterator[str]:
    """A table, in which each score has its 95% interval if there are conversations enough."""
    from minicrf.evaluation.scoring import TOO_RARE

    rows = [["Label", "Utterances", "Precision", "Recall", "F1", "Most often taken for"]]
    for k, own in enumerate(scores["labels"].values()):
        cells = [
            _score(own, "precision") if own["predicted"] else "-",
            _score(own, "recall") if own["utterances"] else "-",
            _score(own, "f1"),
        ]
        rows.append([_label(scores, k), f"{own['utterances']:,}", *cells, _confused(scores, k)])
    yield from _table(rows)
    if rare := ", ".join(" ".join(label.split()) for label in scores["too_rare"]):
        yield f"Too rare for their scores to be trusted, with under {TOO_RARE} utterances: {rare}"


def links(scores: Scores) -> Iterator[str]:
    """A table for each sort of utterance that may get a reply, with the learnt links and the rule as rows."""
    titles = {
        "questions": "Questions",
        "questions_needing_reply": "Those that the model says need a reply",
        "requests_and_offers": "Requests and offers",
    }
    if not scores:
        yield "The model found no questions, so there are no links to score."
    for key in filter(scores.get, titles):
        rows = [["", "No reply: precision", "Recall", "F1", "Right reply", "Calibration"]]
        for method in filter(scores[key].get, ("links", "rule")):
            own = scores[key][method]
            error = "" if own["calibration_error"] is None else f"{own['calibration_error']:.3f}"
            rows.append([method.title(), *_found(own["unanswered"]), _score(own, "right_answer"), error])
        count, unanswered = scores[key]["utterances"], own["unanswered"]["utterances"]
        yield from [""] * (key != next(iter(scores)))
        yield f"{titles[key]}: {count:,}, of which {unanswered:,} got no reply"
        yield from _table(rows)
    if "accepted" in scores:
        keys = "accepted", "declined"
        rows = [[key.title(), f"{scores[key]['utterances']:,}", *_found(scores[key]), ""] for key in keys]
        yield from ("", *_table([["", "Requests and offers", "Precision", "Recall", "F1", ""], *rows]))


def _found(own: Scores) -> list[str]:
    precision = f"{100 * own['precision']:.1f}" if own["predicted"] else "-"
    return [precision, f"{100 * own['recall']:.1f}", _score(own, "f1")]


def learning_curve(points: list[Scores]) -> Iterator[str]:
    """A bar for each number of labels, and whether more are likely to pay."""
    yield "Learning curve, by cross-validation:"
    for point in points:
        bar = "#" * round(40 * point["macro_f1"])
        yield f"{point['labels']:>7,} labels  {bar:<40}  macro-F1 {100 * point['macro_f1']:.0f}"
    # Each point has twice the labels of the one before.
    gain = 100 * (points[-1]["macro_f1"] - points[0]["macro_f1"]) / (len(points) - 1)
    if points[-1]["macro_f1"] > 0.95:
        yield "There is little left to gain from more labels."
    elif points[-1]["labels"] < FEWEST_FOR_A_TREND:
        yield f"Under {FEWEST_FOR_A_TREND} labels, the curve is mostly noise. More labels nearly always pay."
    elif gain >= 1.5:
        yield f"Doubling the labels has gained about {gain:.0f} points each time, so more are likely to pay."
    else:
        yield "The curve is nearly flat. Clearer or fewer codes may pay more than further labels."


def agreement(scores: Scores) -> Iterator[str]:
    """How far the coders agree, in all and for each code; and the first rows on which they differ."""
    from minicrf.util.messages import listed, printable

    every, rows = scores["all"], [["Label", "Uses", "Alpha", "Kappa", "The second most often has"]]
    yield f"Coders:         {listed(scores['columns'], 20)}, on the {every['rows']:,} rows that they share"
    yield f"Agreement:      {1 - every['disagreements'] / every['rows']:.2%} of those have one code only"
    yield f"Alpha:          {_coefficient(every, 'alpha')} (Krippendorff's)"
    whose = "Cohen's" if len(scores["columns"]) == 2 else "the mean of Cohen's for each pair"
    yield f"Kappa:          {_coefficient(every, 'kappa')} ({whose})"
    yield ""
    of_two = list(scores.get("labels", []))
    for code, own in every["codes"].items():
        other = _confused(scores, of_two.index(code)) if code in of_two else ""
        cells = [_coefficient(own, name) for name in ("alpha", "kappa")]
        rows.append([" ".join(code.split()), f"{own['uses']:,}", *cells, other])
    yield from _table(rows)
    yield f"The 95% intervals come from drawing {every['resampled']} again."
    if to_settle := scores["to_settle"]:
        rest = f" Here are {MOST_TO_SETTLE}; --json lists all." * (len(to_settle) > MOST_TO_SETTLE)
        yield from ("", f"Disagreements to settle: {len(to_settle):,}.{rest}")
    for row in to_settle[:MOST_TO_SETTLE]:
        labels = " / ".join(label or "-" for label in row["labels"])
        yield printable(f"  {row['conversation']}, utterance {row['utterance']}: {labels}: {row['text']:.70}")


def _coefficient(scores: Scores, name: str) -> str:
    if scores[name] is None:
        return "undefined"
    ends = scores[f"{name}_interval"]
    return f"{scores[name]:.3f}" + (" [{:.2f}, {:.2f}]".format(*ends) if ends else "")


def _label(scores: Scores, k: int) -> str:
    return " ".join(list(scores["labels"])[k].split())


def _score(own: Scores, name: str) -> str:
    ends = own[f"{name}_interval"]
    return f"{100 * own[name]:.1f}" + (f"({100 * ends[0]:.0f}-{100 * ends[1]:.0f})".rjust(10) if ends else "")


def _confused(scores: Scores, k: int) -> str:
    errors, other = max(((n, j) for j, n in enumerate(scores["confusion"][k]) if j != k), default=(0, k))
    return f"{_label(scores, other)} ({errors:,})" if errors else ""


def _table(rows: list[list[str]]) -> Iterator[str]:
    """The first and last columns are to the left, and the rest to the right."""
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *numbers, last in rows:
        yield "  ".join([label.ljust(first), *map(str.rjust, numbers, widths), last]).rstrip()
