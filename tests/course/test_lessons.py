"""The committed lessons, and the command that hands them out."""

import re

import nbformat
import pytest

from vkinteractive.cli import main
from vkinteractive.cli.course import LESSONS
from vkinteractive.course import PUZZLES

PATHS = sorted(LESSONS.glob("*.ipynb"))


def cells_of(path, kind):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


def test_each_puzzle_is_set_once_and_left_unsolved():
    asked = []
    for path in PATHS:
        cells = [cell for cell in cells_of(path, "code") if 'puzzle("' in cell.source]
        assert cells, path.name
        for cell in cells:
            asked += re.findall(r'puzzle\("(\w+)"', cell.source)
            assert re.search("Not answered yet|Not yet", cell.outputs[-1].data["text/plain"])
    assert sorted(asked) == sorted(PUZZLES)


@pytest.mark.parametrize("position", range(len(PATHS)))
def test_a_lesson_links_to_its_neighbours_and_to_nothing_that_a_copy_lacks(position):
    text = "\n".join(cell.source for cell in cells_of(PATHS[position], "markdown"))
    neighbours = {path.name for other, path in enumerate(PATHS) if abs(other - position) == 1}
    assert set(re.findall(r"\]\((?!https:)(.*?)\)", text)) == neighbours


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_lesson_is_saved_run_small_and_with_pictures_that_survive_a_sanitiser(path):
    cells = cells_of(path, "code")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert path.stat().st_size < 600_000
    outputs = [output for cell in cells for output in cell.outputs]
    assert not re.search(r"/(tmp|home|root|Users|work)/", str([output.get("text") for output in outputs]))
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert 'src="data:image/svg+xml;base64,' in html
    assert "<svg" not in html, "Save it with tools/save_notebooks.py."


@pytest.mark.parametrize(
    ("lesson", "pattern"),
    [
        (1, "A graph of 4 nodes, 1 dispatch"),
        (5, r"write after read of dispatch 2\n3 sqrt"),
        (6, r"same source: +True\nsame constants: True"),
        (6, r"\np\d+ +170 -> 64"),
        (7, "A graph of 6 nodes, 1 dispatch"),
        (8, r"array\(\[1\., 1\., 1\.\]"),
        (8, "a max takes in the padding"),
    ],
)
def test_the_saved_outputs_show_what_the_prose_says(lesson, pattern):
    outputs = [output for cell in cells_of(PATHS[lesson - 1], "code") for output in cell.outputs]
    texts = [text for one in outputs for text in (one.get("text", ""), *one.get("data", {}).values())]
    assert re.search(pattern, "\n".join(texts))


def test_the_command_copies_the_lessons_without_solutions(tmp_path):
    folder = tmp_path / "new" / "class"
    assert main(["course", str(folder)]) == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {p.name: p.read_bytes() for p in PATHS}


def test_the_command_overwrites_nothing(tmp_path, capsys):
    mine, link = tmp_path / PATHS[0].name, tmp_path / PATHS[1].name
    mine.write_text("my answers")
    link.symlink_to(tmp_path / "elsewhere")
    assert main(["course", str(tmp_path), "--solutions"]) == 0
    assert mine.read_text() == "my answers"
    assert not (tmp_path / "elsewhere").exists()
    assert (tmp_path / "solutions.md").exists()
    assert f"Kept {mine}" in capsys.readouterr().out


def test_the_command_refuses_a_file_as_its_folder(tmp_path, capsys):
    (file := tmp_path / "file").write_text("mine")
    assert main(["course", str(file)]) == 1
    assert file.read_text() == "mine"
    assert str(file) in capsys.readouterr().err
