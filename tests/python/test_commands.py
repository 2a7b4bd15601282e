import ctypes
import json
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import memwarp
import ml_dtypes
import numpy as np
import pandas as pd
import pytest

ROWS = """
#ifndef PAD
#define PAD 0
#endif
__global__ void first_column(const float* matrix, float* out, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n) out[row] = matrix[row * (1 + PAD)];
}"""
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
VALUES = np.arange(4096, dtype="f4")


def of_the_command(*words):
    return json.loads(subprocess.check_output([sys.executable, "-m", "memwarp", *words, "--json=-"]))


def padded(point):
    matrix = np.zeros((VALUES.size, 1 + point["PAD"]), "f4")
    matrix[:, 0] = VALUES
    return {"matrix": matrix, "out": np.zeros_like(VALUES), "n": VALUES.size}


def test_a_sweep_of_a_kernel_whose_layout_changes():
    vary = {"PAD": [0, 7], "block": [64, 256]}
    given = {"args": padded, "grid": "ceil_div(n, block)", "expect": {"out": VALUES}, "gpu": ["a100", "h100"]}
    table = memwarp.sweep(ROWS, vary, **given)
    assert list(table.gpu) == ["a100"] * 4 + ["h100"] * 4
    assert list(table[SECTORS]) == [512, 512, 4096, 4096] * 2
    assert list(table.launch__grid_size) == [64, 16] * 4
    assert set(table.check) == {"passed"} and table.speedup[0] == 1
    with ProcessPoolExecutor(2) as pool:
        pd.testing.assert_frame_equal(memwarp.sweep(ROWS, vary, executor=pool, **given), table)


def test_a_scalar_is_varied_and_the_arrays_stay():
    out = np.zeros_like(VALUES)
    args = {"matrix": VALUES, "out": out, "n": 0}
    table = memwarp.sweep(ROWS, {"n": [64, 4096, 5000]}, args=args, grid="ceil_div(n, 64)", block=64)
    assert list(table[SECTORS][:2]) == [8, 512] and "past the end" in table.error[2]
    assert not out.any()
    with pytest.raises(memwarp.InputError, match="no parameter 'm'"):
        memwarp.sweep(ROWS, {"m": [1]}, args=args, grid=1, block=64)
    with pytest.raises(KeyError, match="PAD"):
        memwarp.sweep(ROWS, {"block": [32]}, args=padded, grid=1)


def test_tune_puts_the_best_right_point_first():
    args = {"matrix": np.repeat(VALUES, 8), "out": np.zeros_like(VALUES), "n": VALUES.size}
    with pytest.warns(UserWarning, match="2 of 3 points fail"):
        table = memwarp.tune(ROWS, {"PAD": [0, 7, 1]}, args=args, grid=16, block=256, expect={"out": VALUES})
    assert table.PAD[0] == 7 and list(table.pareto) == [True, False, False]
    layouts = memwarp.tune("saxpy", settings={"elements": 5000})
    assert layouts.time_us.is_monotonic_increasing and layouts.block.is_unique and len(layouts) > 1


def test_a_tuple_of_arguments_on_a_list_of_gpus_with_tables():
    out = np.ones_like(VALUES)
    source = ROWS.replace("] = matrix", "] += matrix")
    results = memwarp.launch(source, (VALUES, out, VALUES.size), grid=16, block=256, gpu=["a100", "h100"])
    assert [result.data["gpu"] for result in results] == ["a100", "h100"]
    assert (out == VALUES + 1).all()
    result = results[1]
    assert list(result.launches[SECTORS]) == [1024]
    assert dict(zip(result.buffers.name, result.buffers["logical_bytes.write"], strict=True)) == {
        "matrix": 0,
        "out": 16384,
    }
    hottest = result.lines.sort_values("warp_cycles").iloc[-1]
    assert hottest.line == 7 and hottest.main_stall == "long_scoreboard"
    waits = "smsp__warps_issue_stalled_long_scoreboard.sum"
    assert result.lines[waits].sum() == pytest.approx(result.metrics[waits], abs=5)


def test_a_raw_kernel_brings_its_name_and_options():
    out = np.zeros(1, "i4")
    code = 'extern "C" { __global__ void a(int* x) {} __global__ void b(int* x) { *x = N; } }'
    kernel = SimpleNamespace(code=code, name="b", options=("-DN=5", "--std=c++17"))
    memwarp.launch(kernel, (out,), grid=(1,), block=(1,))
    assert out[0] == 5


class Exported:
    """Has nothing but DLPack, as a tensor of a library that Memwarp does not know."""

    def __init__(self, array, type_code=None):
        self.array, self.type_code = array, type_code

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__()
        if self.type_code is not None:
            pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            start = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(start + 20).value = self.type_code
        return capsule


def test_bf16_and_fp8_come_through_dlpack():
    source = """#include <cuda_bf16.h>
    #include <cuda_fp8.h>
    __global__ void k(const __nv_fp8_e4m3* in, T* out) { out[threadIdx.x] = float(in[threadIdx.x]) * 2; }"""
    narrow, wide = np.array([0.5, 3], ml_dtypes.float8_e4m3fn), np.zeros(2, ml_dtypes.bfloat16)
    args = (Exported(narrow.view("u1"), 10), Exported(wide.view("u2"), 4))
    memwarp.launch(source, args, grid=1, block=2, defines={"T": "__nv_bfloat16"})
    assert list(wide.astype("f4")) == [1, 6]
    with pytest.raises(memwarp.InputError, match="bf16"):
        memwarp.launch(source, args, grid=1, block=2, defines={"T": "float"})


def test_weights_and_compressibility_take_arrays():
    weights = np.random.default_rng(1).normal(size=(64, 256)).astype(ml_dtypes.bfloat16)
    result = memwarp.run("gemv", {"weights": weights, "format": "int4"})
    assert (result.data["parameters"]["rows"], result.data["parameters"]["cols"], result.check) == (
        64,
        256,
        "passed",
    )
    table = memwarp.compressibility({"zeros": np.zeros(4096, "f4"), "weights": weights}, gpu="h100")
    shares = table.groupby("name").stored_share.first()
    assert shares["zeros"] <= 0.25 and shares["weights"] > 0.9


def test_the_other_commands_agree_with_the_program(tmp_path):
    assert memwarp.explain("-tid + 31", space="shared").data == of_the_command(
        "explain", "--space=shared", "0 - tid + 31"
    ) | {"expression": "-tid + 31"}
    config = {
        "model_type": "llama",
        "hidden_size": 256,
        "intermediate_size": 512,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "vocab_size": 512,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    (expected,) = of_the_command("llm", tmp_path / "config.json", "--set=context=128")["runs"]
    assert (
        memwarp.llm(config, {"context": 128}).data["decode_tokens_per_s"] == expected["decode_tokens_per_s"]
    )
    wide, narrow = memwarp.llm(config, {"context": 128}, vary={"format": ["fp16", "int8"]})
    assert narrow.data["weight_bytes"] < wide.data["weight_bytes"] == expected["weight_bytes"]

    trace = tmp_path / "saxpy.mwt"
    saved = memwarp.command(
        ["run", "saxpy", "--set=elements=5000", "--require=time_us<=1", "--save-trace", trace]
    )
    assert len(saved.failures) == 1
    assert memwarp.replay(trace).time_us == saved.data["runs"][0]["time_us"]
    (tmp_path / "s.yaml").write_text(
        "workload: saxpy\ncases: {few: {elements: 100}, more: {elements: 200}}\n"
    )
    assert list(memwarp.study(tmp_path / "s.yaml", gpu="a100").case) == ["few", "more"]


def test_diff_takes_results():
    before, after = (memwarp.run("copy", {"elements": 1 << 18, "stride": stride}) for stride in (1, 8))
    assert memwarp.diff(before, after, max_slowdown=0.05).failures
    assert not memwarp.diff(after, before, max_slowdown=0.05).failures


def test_long_work_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    def slowly(point):
        time.sleep(0.3)
        return padded(point)

    memwarp.sweep(ROWS, {"PAD": range(4)}, args=slowly, grid=1, block=32)
    assert "simulating [" in capsys.readouterr().err
