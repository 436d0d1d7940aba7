"""Reads the answers in notebooks/solutions.md."""

import re

from vkinteractive.cli.course import LESSONS


def read_answers():
    answers, names = {}, {}
    imports, *blocks = re.findall(r"```python\n(.*?)```", (LESSONS / "solutions.md").read_text("utf-8"), re.DOTALL)
    exec(imports, names)
    for block in blocks:
        exec(block, {**names, "puzzle": answers.__setitem__})
    return answers


ANSWERS = read_answers()
