import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

# For each lesson, answers that dodge the question: a piece of the solution, and what replaces it.
DODGES = {
    "1-levels": [("262144", "1"), ("262144", "200000")],
    "2-stride": [("2 * in", "in"), ("step < 8", "step < 1")],
    "3-structures": [("kMass * n + i", "i")],
    "4-transpose": [("tile[threadIdx.x][row]", "tile[row][threadIdx.x]"), ("__syncthreads();", "")],
    "5-banks": [("tile[x][row ^ x]", "tile[row][x]"), ("tile[32][32]", "tile[32][64]")],
    "6-reduction": [("at < n", "at < n / 2")],
    "7-occupancy": [("round < rounds", "round < 0"), ("BLOCKS=3", "BLOCKS=4")],
    "8-packing": [("at < 4", "at < 1")],
    "9-gathers": [
        ("reorder=rcm", "reorder=none --set density=0.00001"),
        ("reorder=rcm", "reorder=none --set structure=banded"),
    ],
}


def unpack(folder):
    command = [sys.executable, "-m", "memwarp", "course", folder]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def shown(cell):
    (report,) = (output["data"] for output in cell.outputs if "text/html" in output.get("data", {}))
    assert "<iframe" in report["text/html"]
    return report["text/plain"]


def tagged(notebook, tag):
    (cell,) = (cell for cell in notebook.cells if tag in cell.metadata.tags)
    return cell


def test_unpacking_again_keeps_a_students_work(tmp_path):
    unpack(tmp_path)
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == set(DODGES)
    (tmp_path / "2-stride.ipynb").write_text("mine")
    (tmp_path / "examples/scale.cu").unlink()
    assert "were there already" in unpack(tmp_path)
    assert (tmp_path / "2-stride.ipynb").read_text() == "mine" and (tmp_path / "examples/scale.cu").exists()


@pytest.mark.parametrize("lesson", DODGES)
def test_a_notebook_runs_and_only_a_right_answer_passes(lesson, tmp_path):
    unpack(tmp_path)
    notebook = nbformat.read(tmp_path / f"{lesson}.ipynb", 4)
    nbformat.validate(notebook)
    exercise, solution = (
        tagged(notebook, "exercise"),
        tagged(notebook, "solution").source.split("```")[1].strip(),
    )
    right = nbformat.v4.new_code_cell(solution)
    dodges = [nbformat.v4.new_code_cell(solution.replace(*change)) for change in DODGES[lesson]]
    notebook.cells += [right, *dodges]
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert shown(right).startswith("Passed.")
    for cell in (exercise, *dodges):
        assert shown(cell).startswith("Failed: "), cell.source


def test_a_cell_names_its_own_lines():
    cell = "%%memwarp --grid 1 \\\n --block 1\n__global__ void k() {\n  nonsense;\n}"
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, ["%load_ext memwarp", cell]))
    )
    NotebookClient(notebook, allow_errors=True).execute()
    assert "cell.cu(4)" in str(notebook.cells[1].outputs)
