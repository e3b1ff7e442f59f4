"""How well `minicrf report` lists action items and unanswered questions: `python -m benchmarks.action_items`.

The talk in `marked_talk/` is model-written and model-labelled, and is in no training set. The rules were
developed on development.txt. test.txt was marked before any report was run on it, but two rules were mended
after reading its report: those for "Not at all" and for "a second".

"# name" begins a conversation. "> 1 | owner | deadline" describes its action item 1, and "| 1" ends each
utterance that asks for that item, accepts it or promises it. "| ignored" ends a question that got no answer.
"""

import logging
from collections import Counter
from pathlib import Path

import click
import pandas

import minicrf
from minicrf.app.reports.report import Report
from minicrf.app.reports.talk import records

Items = dict[tuple[str, str], tuple[str, str]]  # the owner and the deadline, by conversation and number


def read(split: str) -> tuple[pandas.DataFrame, Items]:
    """The utterances with their marks, and the action items."""
    rows, items, name = [], {}, ""
    for line in (Path(__file__).parent / f"marked_talk/{split}.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            name = line[2:]
        elif line.startswith(">"):
            number, owner, deadline = (cell.strip() for cell in line[1:].split("|"))
            items[name, number] = owner, deadline
        elif line:
            said, _, marks = line.partition(" | ")
            rows.append((name, *said.split(": ", 1), marks.split()))
    return pandas.DataFrame(rows, columns=["conversation", "speaker", "text", "marks"]), items


def score(report: Report, talk: pandas.DataFrame, items: Items) -> Counter[str]:
    """A listed row is right if it quotes an utterance of an item that no earlier row has found."""
    marks = {name: list(own) for name, own in talk.groupby("conversation").marks}
    counts, missed = Counter(items=len(items)), dict(items)
    for row in records(report["actions"]):
        name = row["conversation"]
        counts.update(rows=1, listed=int(row["is_action_item"]))
        quoted = (at for at in (row["utterance"], row["reply_utterance"]) if at and row["is_action_item"])
        if key := next(
            ((name, n) for at in quoted for n in marks[name][at - 1] if (name, n) in missed), None
        ):
            owner, deadline = missed.pop(key)
            counts.update(found=1, owner=int(row["owner"] == owner))
            counts.update(deadline=int((row["deadline"] or "").casefold() == deadline.casefold()))
    counts["ignored"] = sum("ignored" in own for own in talk.marks)
    for row in records(report["questions"]):
        is_ignored = "ignored" in marks[row["conversation"]][row["utterance"] - 1]
        counts.update({"questions": 1, row["status"]: 1, f"ignored and {row['status']}": int(is_ignored)})
    return counts


@click.command()
@click.option("--split", type=click.Choice(["development", "test"]), default="test")
@click.option("-m", "models", multiple=True, default=["bundled", "open", "transformer"])
@click.option("--show", is_flag=True, help="Print the two tables too, to be read beside the talk.")
def main(split: str, models: list[str], show: bool) -> None:
    logging.getLogger("minicrf").setLevel(logging.ERROR)
    talk, items = read(split)
    for model in models:
        report = minicrf.report(talk.drop(columns="marks"), models=model, by="conversation")
        for name in ("actions", "questions") * show:
            print(pandas.DataFrame(report[name]).drop(columns="file").to_csv(sep="|", index=False))
        n = score(report, talk, items)
        print(
            f"{model}: {n['found']} of {n['items']} action items, in a list of {n['listed']} "
            f"(of {n['rows']} requests and offers); {n['owner']} with the right owner, and {n['deadline']} "
            f"with the right deadline or none. {n['ignored and unanswered']} of {n['ignored']} ignored "
            f"questions, in a list of {n['unanswered']}; {n['ignored and unsure']} more among {n['unsure']} "
            f"unsure (of {n['questions']} questions)."
        )


if __name__ == "__main__":
    main()
