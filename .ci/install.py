"""Install minicrf in each way that a stranger might, outside the checkout, and use it.

`python .ci/install.py WHEEL [CASE ...]` needs uv and git. The git cases install the last commit.
"""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
MOST_PACKAGES = 50
TAGGED = "Zoë\tDo you like it?\tqy\tYes-No-Question"


class Case(NamedTuple):
    source: str
    installer: str
    python: str
    extra: str = ""
    hostile: bool = False  # a read-only install folder and home, and the C locale


CASES = {
    "base": Case("wheel", "pip", "3.11"),
    "read-only": Case("wheel", "uv tool", "3.11", hostile=True),
    "git-pip": Case("git", "pip", "3.13"),
    "git-uv": Case("git", "uv tool", "3.13", extra="[documents]"),
}


def call(*command: object, **options: object) -> None:
    subprocess.run(list(map(str, command)), check=True, **options)


def install(case: Case, wheel: Path, place: Path) -> Path:
    """Returns the command's path."""
    url = wheel.as_uri() if case.source == "wheel" else f"git+{ROOT.as_uri()}"
    requirement = f"minicrf{case.extra} @ {url}"
    if case.installer == "pip":
        call("uv", "venv", "--quiet", "--seed", "--python", case.python, place)
        call(place / SCRIPTS / "python", "-m", "pip", "install", "--quiet", "--no-compile", requirement)
    else:
        folders = {"UV_TOOL_DIR": str(place / "tools"), "UV_TOOL_BIN_DIR": str(place / SCRIPTS)}
        options = "--quiet", "--link-mode", "copy", "--python", case.python  # a link would share permissions
        call("uv", "tool", "install", *options, requirement, env=os.environ | folders)
    return place / SCRIPTS / "minicrf"


def check_the_count(place: Path) -> None:
    """A plain install must stay light."""
    names = {folder.name.partition("-")[0] for folder in place.rglob("site-packages/*.dist-info")}
    names -= {"pip", "setuptools", "wheel"}  # the environment began with these
    assert "minicrf" in names and len(names) <= MOST_PACKAGES, f"{len(names)} packages: {sorted(names)}"
    print(f"A plain install has {len(names)} packages.")


@contextmanager
def read_only(*folders: Path) -> Iterator[None]:
    paths = [path for folder in folders for path in [folder, *folder.rglob("*")] if not path.is_symlink()]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        yield
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)


def runner(case: Case, command: Path, home: Path, work: Path) -> Callable[..., str]:
    """A function that runs minicrf as a new user, checks its exit status, and returns all that it printed."""
    ours = ("MINICRF_", "NUMBA_", "XDG_", "MPL", "PYTHON")  # the others, such as HF_*, are passed on
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment |= {"HOME": str(home), "USERPROFILE": str(home)}
    if case.hostile:  # Python may keep its bytecode elsewhere, to save time. Numba does not look there.
        environment |= {"LC_ALL": "C", "PYTHONPYCACHEPREFIX": str(work.parent / "bytecode")}
    launcher = []
    if sys.platform == "linux" and os.getuid() == 0:  # root ignores permissions, unless told not to
        launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]

    def minicrf(*arguments: str, status: int = 0, typed: str = "") -> str:
        result = subprocess.run(
            [*launcher, command, *arguments],
            cwd=work,
            env=environment,
            capture_output=True,
            input=typed.encode(),
        )
        said = (result.stdout + result.stderr).decode(errors="replace")
        assert result.returncode == status and "Traceback" not in said, f"{arguments}:\n{said}"
        return said

    return minicrf


def use(case: Case, minicrf: Callable[..., str], work: Path) -> None:
    """Run `tag`, `train`, `plot` and `tutorials`, and look at what each gives."""
    (work / "café.txt").write_text("Zoë: Do you like it?\nAnn: Yes.\n", encoding="utf-8")
    shutil.copy(ROOT / "docs/own-labels/coded.csv", work / "año.csv")
    said = minicrf("tag", "café.txt")
    assert TAGGED in said, said
    assert ("NUMBA_CACHE_DIR" in said) == (case.hostile and os.name == "posix"), said
    minicrf("train", "año.csv", "--max-epochs", "1")
    minicrf("tag", "café.txt", "-m", "año.npz", "-o", "página.html")
    assert "Zoë" in (work / "página.html").read_text(encoding="utf-8")
    minicrf("tutorials", "leçons")
    assert len(list((work / "leçons").glob("*.ipynb"))) == len(list(ROOT.glob("tutorials/*.ipynb")))
    minicrf("plot", "transitions", "-o", "matrices.png")
    assert (work / "matrices.png").read_bytes().startswith(b"\x89PNG")
    if case == CASES["base"]:
        assert "planned runs" in minicrf("reproduce", "--report-only")
    if case.hostile:
        with read_only(work / "año.npz"):
            assert "read-only" in minicrf("train", "año.csv", "--force", status=1)


def use_each_model(minicrf: Callable[..., str], wheel: Path, place: Path) -> None:
    """Add the extra `transformer`, and tag with each model of the checkout. Some download their words."""
    call("uv", "pip", "install", "--quiet", "--python", place, f"minicrf[transformer] @ {wheel.as_uri()}")
    models = sorted(
        path.stem
        for path in (ROOT / "minicrf/storage").glob("*.npz")
        if not path.stem.endswith(("segmenter", "look-ahead", "kinds", "links"))
    )
    assert "bundled" in models, models
    for model in models:
        said = minicrf("tag", "café.txt", "-m", model)
        assert TAGGED in said and f"the {model} model" in said, said
        said = minicrf("tag", str(ROOT / "examples/captions.vtt"), "-m", model)
        assert "learned segmenter" in said, said
        assert TAGGED in minicrf("tag", "--follow", "-m", model, typed="Zoë: Do you like it?\n")
    print(f"These models tag: {', '.join(models)}.")


def main(wheel: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or CASES:
            case = CASES[name]
            place, home, work = (Path(scratch, name, "Zoë's café", part) for part in ("app", "home", "work"))
            home.mkdir(parents=True)
            work.mkdir()
            minicrf = runner(case, install(case, wheel, place), home, work)
            with read_only(place, home) if case.hostile else nullcontext():
                use(case, minicrf, work)
            if name == "base":
                check_the_count(place)
                use_each_model(minicrf, wheel, place)
            print(f"{name}: {case} works.", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
