"""The `vkinteractive` command, and the photographs that it reads."""

import numpy as np
import pytest
from PIL import Image

import vkinteractive as vki
from vkinteractive.cli import main
from vkinteractive.gpu import install

from .helpers import run_python

PIXELS = np.kron([[0, 51, 255], [102, 204, 153]], np.ones((8, 8))).astype(np.uint8)


def test_doctor_runs_a_shader(capsys):
    assert main(["doctor"]) == 0
    assert f"ran on {vki.devices()[0].name}" in capsys.readouterr().out


def test_doctor_fails_without_a_driver(tmp_path):
    result = run_python(
        "-m", "vkinteractive", "doctor", VK_DRIVER_FILES=tmp_path / "none.json", VKINTERACTIVE_RUNTIME=tmp_path
    )
    assert result.returncode == 1
    assert "vkinteractive setup" in result.stdout
    assert "Traceback" not in result.stderr


def test_setup_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(vki.Error, match="files that setup did not put there"):
        install.install(tmp_path, install.PACKAGES)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_setup_starts_again_after_a_failure_and_then_does_nothing(tmp_path, monkeypatch):
    attempts = []

    async def download(folder, packages):
        attempts.append(packages)
        (folder / "half a library").touch()
        if len(attempts) == 1:
            raise ConnectionError("no route")

    monkeypatch.setattr(install, "_solve_and_install", download)
    with pytest.raises(vki.Error, match=r"(?s)no route.*run it again"):
        install.install(tmp_path, install.PACKAGES)
    for _ in range(2):
        install.install(tmp_path, install.PACKAGES)
    assert len(attempts) == 2


def test_demo_runs_its_photograph_through_one_fused_dispatch(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "new")]) == 0
    assert "5 nodes, 1 dispatch on" in capsys.readouterr().out
    photo = vki.load_photo()[0].T.repeat(2, 0).repeat(2, 1)
    expected = 255 * np.sqrt(photo * (photo + 3) / 6)
    assert np.abs(np.asarray(Image.open(tmp_path / "new/result.png")) - expected).max() < 0.501
    assert "hardswish" in (tmp_path / "new/report.html").read_text(encoding="utf-8")


def test_demo_names_a_file_that_is_no_photograph(tmp_path, capsys):
    (tmp_path / "notes.jpg").write_text("not a picture")
    assert main(["demo", str(tmp_path / "notes.jpg"), "--out", str(tmp_path / "new")]) == 1
    assert "cannot read" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_photographs_in_every_mode(tmp_path, mode):
    pixels = PIXELS // 128 * np.uint8(255) if mode == "1" else PIXELS
    deep = {"I;16": pixels.astype(np.uint16) * 257, "F": pixels / np.float32(255)}
    image = Image.fromarray(deep[mode]) if mode in deep else Image.fromarray(pixels).convert(mode)
    image.save(tmp_path / "photo.tiff")
    np.testing.assert_allclose(vki.load_photo(tmp_path / "photo.tiff"), np.tile(pixels / 255, (1, 3, 1, 1)), atol=1e-6)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # taken with the camera on its side
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "photo.png", exif=exif)
    np.testing.assert_allclose(vki.load_photo(tmp_path / "photo.png")[0, 0], PIXELS / 255, atol=1e-6)


@pytest.mark.parametrize(("arguments", "words"), [([], "copy the lessons"), (["--version"], vki.__version__)])
def test_the_command_introduces_itself(arguments, words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    assert words in capsys.readouterr().out
