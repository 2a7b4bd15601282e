import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import memwarp
import numpy as np
import pandas as pd
import pytest

AXPY = """__global__ void axpy(float a, const float* x, float* y, long long n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
SWEEP = {
    "workload": "gemv",
    "vary": {"format": ["int4", "fp16"], "rows": range(256, 2049, 256)},
    "settings": {"cols": 4096},
}


def axpy(x, y, n):
    return memwarp.launch(AXPY, {"a": 2, "x": x, "y": y, "n": n}, grid=4, block=256)


def test_results_come_back_in_the_arrays():
    x, whole = np.arange(1000, dtype="f4"), np.ones(2000, "f4")
    result = axpy(x, whole[::2], np.int64(1000))
    assert (whole[::2] == 1 + 2 * x).all() and (whole[1::2] == 1).all()
    assert result.metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"] == 125
    assert "kernel axpy" in repr(result)
    assert result.time_range_us[0] < result.time_us < result.time_range_us[1]
    assert result.time_basis == "inherited"
    assert result._repr_html_().count("<") == 2
    axpy(x, x, 1000)
    assert x[10] == 30


def test_true_switches_a_macro_on():
    out = np.zeros(1, "i4")
    source = "__global__ void k(int* out) {\n#if FAST\n*out = 1;\n#endif\n}"
    memwarp.launch(source, {"out": out}, grid=1, block=1, defines={"FAST": True})
    assert out[0] == 1


def test_mistakes_are_exceptions_and_change_nothing():
    x, y = np.ones(1000, "f4"), np.ones(1000, "f4")
    with pytest.raises(memwarp.KernelFault, match="past the end of buffer"):
        axpy(x, y, 1001)
    for arguments, text in [
        ((x, y, 0.5), "cannot hold"),
        (((8, 8), y, 5), "is a tuple"),
        ((x, y, None), "a scalar"),
        ((y, np.broadcast_to(x, x.shape), 5), "read-only"),
    ]:
        with pytest.raises(memwarp.InputError, match=text):
            axpy(*arguments)
    assert (y == 1).all()
    with pytest.raises(memwarp.InputError, match="absent"):
        memwarp.launch("absent.cu", {}, grid=1, block=1)
    with pytest.raises(memwarp.KernelFault, match="step limit"):
        memwarp.run("saxpy", {"elements": 1000}, max_steps=3)
    with pytest.raises(ValueError, match="did you mean 'gemv'"):
        memwarp.run("gemw")


def test_the_module_and_the_command_agree():
    command = [
        sys.executable,
        "-m",
        "memwarp",
        "run",
        "saxpy",
        "--set=elements=5000",
        "--gpu=a100",
        "--json=-",
    ]
    assert (
        memwarp.run("saxpy", {"elements": 5000}, gpu="a100").data
        == json.loads(subprocess.check_output(command))["runs"][0]
    )


def test_a_point_that_cannot_run_is_a_row_with_its_reason():
    with ProcessPoolExecutor(1) as pool:
        table = memwarp.sweep("saxpy", {"elements": [1000, -1], "gpu": ["a100", "h100"]}, executor=pool)
    assert list(table.gpu) == ["a100", "h100"] * 2
    assert list(table.error != "") == list(table.time_us.isna()) == [False, False, True, True]


def test_a_sweep_here_and_on_an_executor_give_one_table():
    vary = {"gpu.l2.size": ["3MiB", "nonsense", "6MiB"], "compressible": ["x", "x,y"]}
    table = memwarp.sweep("saxpy", vary, {"elements": 5000}, gpu="a40")
    assert list(table.compressible) == ["x", "x,y"] * 3 and "point" not in table
    assert list(table.error != "") == [False, False, True, True, False, False]
    assert list(table.time_basis.dropna()) == ["changed"] * 2 + ["inherited"] * 2
    assert table.time_low_us[0] < table.time_us[0] < table.time_high_us[0]
    with ThreadPoolExecutor(2) as pool:
        spread = memwarp.sweep("saxpy", vary, {"elements": 5000}, gpu="a40", executor=pool)
    pd.testing.assert_frame_equal(spread, table)


def test_a_sweep_with_no_point_that_runs():
    assert memwarp.sweep("saxpy", {"elements": []}).empty
    with pytest.raises(memwarp.InputError, match="elements is '-1'"):
        memwarp.sweep("saxpy", {"elements": [-1, -2]})


def test_a_sweep_on_dask_outlives_a_worker():
    from distributed import Client, LocalCluster

    local = memwarp.sweep(**SWEEP)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        unfinished_at_the_kill = []

        def kill_once_under_way():
            while not any(client.who_has().values()):
                time.sleep(0.01)
            unfinished_at_the_kill.append(sum(map(len, client.processing().values())))
            os.kill(victim, signal.SIGKILL)

        threading.Thread(target=kill_once_under_way, daemon=True).start()
        spread = memwarp.sweep(**SWEEP, executor=client)
    assert unfinished_at_the_kill[0] > 0
    pd.testing.assert_frame_equal(spread, local)


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(import .*?|source = .*?)```", page, re.S):
        exec(example, names)
    assert (names["x"] == 3).all() and len(names["table"]) == 4 and set(names["layouts"].check) == {"passed"}
