"""`python -m benchmarks.gpu`: check the CUDA path, and time it beside PyTorch, in under ten minutes.

For a machine with no network, first run it with --pack on one that has, and copy the checkout with its .gpu
folder. This file imports nothing that such a machine may lack.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKED = ROOT / ".gpu"
CARRIED = ["autograd", "pytorch-crf", "platformdirs", "num2words"]  # all are pure Python
MOST_BYTES, MOST_SECONDS = 64 * 2**20, 570
# Each stage, the most important first, with the most seconds that it may take.
STAGES = {"check": 150, "training": 200, "layers": 90, "transformer": 60, "tests": 240}
TESTS = ["backends/cuda/test_kernels.py", "backends/cuda/test_training.py", "crf/test_contract.py"]
TESTS += ["lstm/test_contract.py", "transformer/test_contract.py"]


def pack(data: Path | None) -> None:
    from minicrf.corpora import swda
    from minicrf.corpora.download import locate

    archive = locate(swda.SOURCE, data)
    if not archive.is_file():
        sys.exit("Give --data swda.zip itself, not its unpacked folder.")
    installer = [sys.executable, "-m", "pip"] if find_spec("pip") else ["uv", "pip"]
    subprocess.run(
        [*installer, "install", "--quiet", "--no-deps", "--upgrade", "--target", PACKED / "site", *CARRIED],
        check=True,
    )
    shutil.copyfile(archive, PACKED / "swda.zip")
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True
    )
    files = [*(ROOT / name for name in listed.split("\0")), *PACKED.rglob("*")]
    size = sum(file.stat().st_size for file in files if file.is_file())
    print(f"With {PACKED.name}, the checkout has {size / 2**20:.1f} MiB.")
    if size > MOST_BYTES:
        sys.exit(f"That is more than the {MOST_BYTES // 2**20} MiB that some machines take.")


def run(stage: str, data: Path | None, seconds: float) -> bool:
    """One stage, in a process of its own, so that a crash or a hang costs only that one."""
    if stage == "tests":
        command = [
            "pytest",
            "-q",
            "-m",
            "cuda",
            "--tb",
            "short",
            "-r",
            "fE",
            *(f"tests/{name}" for name in TESTS),
        ]
    else:
        command = ["benchmarks.gpu_rows", stage, *([str(data.resolve())] if data else [])]
    paths = [str(PACKED / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    try:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUNBUFFERED": "1"}
        status = subprocess.run(
            [sys.executable, "-m", *command], cwd=ROOT, env=environment, timeout=seconds
        ).returncode
        outcome = "failed: see above" if status else ""
    except subprocess.TimeoutExpired:
        outcome = f"stopped after {seconds:.0f} s"
    if outcome:
        print(f"| {stage} | {outcome} | | |", flush=True)
    return not outcome


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="With NUMBA_ENABLE_CUDASIM=1 it is a dry run."
    )
    parser.add_argument("--data", type=Path, help="swda.zip. [default: the packed one, or as for training]")
    parser.add_argument("--pack", action="store_true", help="Put the corpus and the rarer packages in .gpu.")
    parser.add_argument("--only", choices=STAGES, action="append", help="Run only this stage.")
    parser.add_argument("--no-tests", action="store_true", help="Run only the check and the benchmark.")
    options = parser.parse_args()
    if options.pack:
        return pack(options.data)
    data = options.data or (PACKED / "swda.zip" if (PACKED / "swda.zip").exists() else None)
    stages = [stage for stage in options.only or STAGES if not (stage == "tests" and options.no_tests)]
    print(
        "| work | minicrf | PyTorch, cuDNN, pytorch-crf | speed-up: median (range) |\n|---|---|---|---|",
        flush=True,
    )
    deadline = time.monotonic() + MOST_SECONDS
    failed = [
        stage
        for stage in stages
        if not run(stage, data, max(min(STAGES[stage], deadline - time.monotonic()), 1))
    ]
    sys.exit(f"Not passed: {', '.join(failed)}." if failed else None)


if __name__ == "__main__":
    main()
