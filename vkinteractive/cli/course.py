"""`vkinteractive course`."""

from pathlib import Path

from ..shader_files import SHADERS

# Wheel and checkout both have the lessons beside the shaders.
LESSONS = SHADERS.with_name("notebooks")


def course(folder: Path, solutions: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lessons = sorted(LESSONS.glob("*.ipynb"))
    for source in [*lessons, LESSONS / "solutions.md"] if solutions else lessons:
        target = folder / source.name
        print(f"Copied {target}" if _create(target, source.read_bytes()) else f"Kept {target}, which was there already")
    print(f"Open {folder / lessons[0].name} in JupyterLab to begin.")


def _create(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:
        # The next copy would keep half a file as the learner's own.
        path.unlink()
        raise
    return True
