import json
import sys

import pytest
from click.testing import CliRunner
from minicrf.cli import main

from minicrf.tutorials import editions


def tutorials(*arguments):
    return CliRunner().invoke(main, ["tutorials", *map(str, arguments)])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_both_editions_are_written(tmp_path):
    assert "Wrote 17 notebooks of the student edition" in tutorials(tmp_path / "a" / "b").stdout
    assert "teacher's edition" in tutorials(tmp_path / "teacher", "--solutions").stdout
    student, teacher = contents(tmp_path / "a" / "b"), contents(tmp_path / "teacher")
    assert (
        student.keys()
        == teacher.keys()
        == {"README.md", "notation.md", *(p.name for p in editions.lessons().values())}
    )
    for path in editions.lessons().values():
        assert teacher[path.name] == path.read_bytes()
        assert b"SOLUTION" not in student[path.name] and b"NotImplementedError" in student[path.name]


@pytest.mark.parametrize("options", [[], ["--solutions"]])
def test_a_students_work_is_never_replaced(tmp_path, options):
    tutorials(tmp_path)
    (tmp_path / "02_lstm.ipynb").write_text("my work")
    (tmp_path / "04_paths.ipynb").unlink()
    if sys.platform != "win32":  # where only an administrator may make a link
        (tmp_path / "05_forward.ipynb").unlink()
        (tmp_path / "05_forward.ipynb").symlink_to(tmp_path / "on-another-disk")
    before = contents(tmp_path)

    result = tutorials(tmp_path, *options)
    after = contents(tmp_path)
    assert after.pop("04_paths.ipynb") and after == before
    assert "Wrote 1 notebook of" in result.stdout and "02_lstm.ipynb" in result.stderr


def test_the_first_cell_installs_from_the_teachers_source_only_where_minicrf_is_missing(
    tmp_path, monkeypatch
):
    source, calls = "git+https://example.org/minicrf.git@v1", []
    tutorials(tmp_path, "--source", source)
    first = "".join(json.loads((tmp_path / "04_paths.ipynb").read_bytes())["cells"][0]["source"])
    with monkeypatch.context() as patch:
        patch.setattr("subprocess.check_call", calls.append)
        exec(first, {})
        patch.setattr("importlib.util.find_spec", lambda name: None)
        exec(first, {})
    assert [call[1:] for call in calls] == [["-m", "pip", "install", "--quiet", source]]
    assert "cannot hold a quote" in tutorials(tmp_path / "other", "--source", 'a"b').stderr


def test_a_file_in_the_folders_place_is_a_plain_error(tmp_path):
    (tmp_path / "course").write_text("notes")
    result = tutorials(tmp_path / "course")
    assert result.exit_code == 1 and "Cannot make the folder" in result.stderr
