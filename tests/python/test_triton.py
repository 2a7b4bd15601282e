import json
import subprocess
import sys
from pathlib import Path

import memwarp
import numpy as np
import pytest
import triton
import triton.language as tl
import triton_script
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_script import Tensor, gather

SCRIPT = Path(triton_script.__file__)


def floats(count):
    return Tensor(np.arange(count, dtype=np.float32))


def test_a_kernel_leaves_its_results_and_is_timed():
    x, y = floats(1000), floats(1000)
    with memwarp.simulate(gpu="h100") as session:
        gather[(4,)](x, y, 1000, 3.0, STRIDE=1)
        gather[(0,)](x, y, 0, 0.0, STRIDE=1)
    assert np.array_equal(y.array, 3 * x.array)
    (launch,) = session.result.data["launches"]
    assert launch["metrics"]["dram__bytes_read.sum"] == pytest.approx(4000, abs=64)
    assert [buffer["name"] for buffer in launch["buffers"]] == ["x", "y"]


def test_autotune_chooses_for_each_gpu_and_its_trials_are_not_reported():
    count = 1 << 15
    x, y = floats(32 * count), floats(count)
    configs = [triton.Config({"STRIDE": stride}) for stride in (32, 1, 16)]
    tuned = triton.autotune(configs, key=["n"])(gather)
    times = []
    for gpu in ("a100", "rtx4090"):
        with memwarp.simulate(gpu=gpu) as session:
            tuned[(count // 256,)](x, y, count, 1.0)
        assert tuned.best_config is configs[1]
        assert len(session.result.data["launches"]) == 1
        times.append(tuned.configs_timings[configs[1]][0])
    assert times[0] != times[1]
    assert not tuned.cache


def test_do_bench_gives_the_simulated_time():
    x, y = floats(1024), floats(1024)

    def call():
        gather[(4,)](x, y, 1024, 1.0, STRIDE=1)

    with memwarp.simulate(settings={"gpu.launch.gap_ns": 0}) as session:
        milliseconds = triton.testing.do_bench(call)
        call()
        with pytest.warns(UserWarning, match="no Triton kernel"):
            assert np.isnan(triton.testing.do_bench(lambda: None))
    assert 1000 * milliseconds == pytest.approx(session.result.time_us)


@triton.jit
def double_tiles(source, target):
    place = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    target.store(place, 2 * source.load(place))


@pytest.mark.parametrize("gpu", ["h100", "a100"])
def test_tensor_descriptors_work_with_tma_and_without(gpu):
    x, y = floats(24 * 64), floats(24 * 64)
    with memwarp.simulate(gpu=gpu):
        double_tiles[(2, 2)](*(TensorDescriptor(one, [24, 64], [64, 1], [16, 32]) for one in (x, y)))
    assert np.array_equal(y.array, 2 * x.array)


def test_a_simulation_may_launch_nothing_and_leaves_triton_as_it_was():
    before = triton.testing.do_bench, triton.runtime.Autotuner.run
    with memwarp.simulate() as session:
        pass
    assert session.result.data["launches"] == []
    assert (triton.testing.do_bench, triton.runtime.Autotuner.run) == before


def test_a_fault_names_the_line_of_the_python_file():
    with pytest.raises(memwarp.KernelFault, match=r"triton_script\.py:\d+"), memwarp.simulate():
        gather[(4,)](floats(1000), floats(1000), 1000, 1.0, STRIDE=2)


def test_exec_runs_a_script_unchanged(tmp_path):
    command = [
        sys.executable,
        "-m",
        "memwarp",
        "exec",
        SCRIPT,
        "--gpu",
        "h100",
        "--json",
        tmp_path / "r.json",
    ]
    subprocess.run(command, check=True)
    (run,) = json.loads((tmp_path / "r.json").read_text())["runs"]
    assert [launch["kernel"] for launch in run["launches"]] == ["gather"]
    assert (run["advice"][0]["kind"], Path(run["advice"][0]["file"]).name) == ("uncoalesced", SCRIPT.name)
