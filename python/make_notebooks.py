"""Makes a notebook of each lesson in docs/course. Usage: make_notebooks.py SOURCE_FOLDER TARGET_FOLDER"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Cell = dict[str, object]

_SHELL_BLOCK = re.compile(r"```sh\n(.*?)```\n", re.S)
_SOLUTION = "<details><summary>Solution</summary>"


def _cell(kind: str, text: str, *tags: str) -> Cell:
    rest: Cell = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {"tags": list(tags)}, "source": text.strip(), **rest}


def _magics(block: str, root: Path) -> Iterator[str]:
    """A command's kernel goes into its cell, unless the command before it has shown that kernel."""
    shown = None
    for command in re.split(r"(?<!\\)\n", block.strip()):
        # The cell shows the report.
        command = re.sub(r"^memwarp | --html \S+|\s+# fails$", "", command)
        parts = re.fullmatch(r"(\w+) (examples/\S+\.cu) (.*)", command, re.S)
        if parts is None or parts[2] == shown:
            yield f"%memwarp {command}"
        else:
            shown = parts[2]
            yield f"%%memwarp {parts[1]} {parts[3]}\n{(root / shown).read_text()}"


def _prose(text: str) -> str:
    """The cells show the kernels and the pictures themselves."""
    return re.sub(r"^(Kernel: \[|!\[).*\n+", "", text, flags=re.M)


def _cells(page: str, root: Path) -> Iterator[Cell]:
    title, _, rest = page.partition("\n")
    lesson, _, solution = rest.partition(_SOLUTION)
    yield _cell("markdown", title)
    yield _cell("code", "%load_ext memwarp")
    for number, piece in enumerate(_SHELL_BLOCK.split(lesson)):
        if number % 2 == 1:
            tags = ["exercise"] if piece.rstrip().endswith("# fails") else []
            yield from (_cell("code", magic, *tags) for magic in _magics(piece, root))
        elif _prose(piece).strip():
            yield _cell("markdown", _prose(piece))
    (answer,) = _magics(_SHELL_BLOCK.findall(solution)[0], root)
    yield _cell("markdown", f"{_SOLUTION}\n\n```\n{answer.strip()}\n```\n\n</details>", "solution")


def main() -> None:
    root, target = map(Path, sys.argv[1:])
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for page in sorted(root.glob("docs/course/[0-9]*.md")):
        cells = [{"id": f"cell-{at}", **cell} for at, cell in enumerate(_cells(page.read_text(), root))]
        notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
        (target / f"{page.stem}.ipynb").write_text(json.dumps(notebook, indent=1) + "\n")


if __name__ == "__main__":
    main()
