"""Tag, report and train with an installed minicrf, on the platform that is named: `python use.py win32`.

The commands share one process, since an emulator takes long to start each. They write in the current folder.
"""

import csv
import platform
import sys
import time
from pathlib import Path

from minicrf.cli import main

import minicrf
from minicrf.storage.models import load_model

ROOT = Path(__file__).resolve().parent.parent
TALK = [("Zoë", "Do you like it?", "qy"), ("Ann", "No.", "nn"), ("Ann", "I grew up in a small town.", "sd")]


def run(*arguments: str) -> None:
    began = time.process_time()
    status = main(arguments, standalone_mode=False)
    assert not status, status
    print(f"minicrf {' '.join(arguments)}: {time.process_time() - began:.0f} s of CPU", flush=True)


def tagged(*options: str) -> list[tuple[str, str, str]]:
    run("tag", "café.txt", *options, "-o", "tagged.csv")
    with Path("tagged.csv").open(encoding="utf-8-sig", newline="") as file:
        return [(row["speaker"], row["text"], row["act"]) for row in csv.DictReader(file)]


here = sys.platform, platform.machine(), "{}.{}".format(*sys.version_info)
assert sys.argv[1] in here, here
assert not Path(minicrf.__file__).resolve().is_relative_to(ROOT), minicrf.__file__

Path("café.txt").write_text("".join(f"{speaker}: {text}\n" for speaker, text, _ in TALK), encoding="utf-8")
assert (found := tagged()) == TALK, found

run("report", "café.txt", "-o", "report.html")
assert "Zoë" in Path("report.html").read_text(encoding="utf-8")

rows = [f"{number},{','.join(row)}\n" for number in range(10) for row in TALK]
Path("coded.csv").write_text("conversation,speaker,text,label\n" + "".join(rows), encoding="utf-8")
run("train", "coded.csv", "--max-epochs", "2")
first, second = load_model(Path("coded.npz")).training["history"]
assert second["loss"] < first["loss"], (first, second)
assert (found := tagged("-m", "coded.npz")) == TALK, found
print(f"minicrf tags, reports and trains on {' '.join(here)}.")
