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
from test_control import interrupt
from triton.testing import do_bench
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


@triton.jit
def double_own_tiles(x, y):
    source = tl.make_tensor_descriptor(x, [24, 64], [64, 1], [16, 32])
    target = tl.make_tensor_descriptor(y, [24, 64], [64, 1], [16, 32])
    double_tiles(source, target)


def test_a_kernel_makes_its_own_descriptors():
    x, y = floats(24 * 64), floats(24 * 64)
    triton.set_allocator(lambda size, alignment, stream: Tensor(np.zeros(size, np.uint8)))
    with memwarp.simulate(gpu="h100") as session:
        double_own_tiles[(2, 2)](x, y)
    assert np.array_equal(y.array, 2 * x.array)
    assert session.result.data["launches"][0]["shared_bytes"]["write"] >= 2 * x.array.nbytes


def test_a_do_bench_that_was_imported_earlier_is_simulated_too():
    x, y = floats(256), floats(256)
    with memwarp.simulate():
        assert 0 < do_bench(lambda: gather[(1,)](x, y, 256, 1.0, STRIDE=1)) < 0.01


@triton.jit
def count_up(x, rounds):
    for _ in range(rounds):
        tl.atomic_add(x + tl.arange(0, 128), 1.0)


def test_ctrl_c_ends_a_launch_and_the_next_one_works():
    x = Tensor(np.zeros(128, np.float32))
    with memwarp.simulate(hazards=False):
        count_up[(1,)](x, 16)
        interrupt(lambda: count_up[(1 << 30,)](x, 1024))
        x.array[:] = 0
        count_up[(1,)](x, 16)
    assert (x.array == 16).all()


@triton.jit
def add_from_table(table, out):
    at = tl.arange(0, 64)
    first = tl.load(table).to(tl.pointer_type(tl.float32))
    second = tl.load(table + 1).to(tl.pointer_type(tl.float32))
    tl.store(out + at, tl.load(first + at) + tl.load(second + at))


def test_pytorch_scripts_that_ask_for_cuda():
    torch = pytest.importorskip("torch")
    with memwarp.simulate(gpu="h100") as session, torch.cuda.device(0):
        assert torch.cuda.is_available() and torch.cuda.get_device_capability() == (9, 0)
        a, b, out = (torch.rand(128, device="cuda") for _ in range(3))
        table = torch.tensor([a.data_ptr(), b[64:].data_ptr()]).cuda()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        add_from_table[(1,)](table, out)
        end.record()
    assert torch.equal(out[:64], a[:64] + b[64:]) and table[0] == a.data_ptr()
    assert session.result.time_us <= 1000 * start.elapsed_time(end) < session.result.time_us + 5
