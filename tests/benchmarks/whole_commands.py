"""Times whole commands, and compares the default mode with --exact. The first run of each warms the cache."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

MEMWARP = Path(__file__).resolve().parents[2] / "build/bin/memwarp"
SWEEP = "sweep gemv --vary group=32,64,128,256 --vary block=64,128,256,512,1024 --vary pad=0..64:16 --fresh"
SAMPLED = [
    "attention --set context=131072",
    "block_sparse --set rows=65536",
    "copy --set elements=67108864",
    "gemm --set batch=4096",
    "gemm --set kernel=shared --set format=fp32 --set rows=2048 --set cols=512 --set batch=1024",
    "gemv --set rows=57344 --set cols=8192",
    "reduce --set elements=134217728",
    "repack --set rows=32768",
    "saxpy --set elements=67108864",
    "sparse24 --set batch=2048",
    "spmv --set layout=csr --set rows=262144 --set cols=65536 --set density=0.002",
    "spmv --set layout=csr --set rows=262144 --set cols=65536 --set density=0.002 --set structure=skewed",
    "transpose --set rows=8192 --set cols=8192",
]


def run(command):
    """Returns the seconds, the peak memory in MB, and the report."""
    start = time.perf_counter()
    with subprocess.Popen([MEMWARP, *command.split(), "--json=-"], stdout=subprocess.PIPE) as process:
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"memwarp {command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000, json.loads(report)


def in_turns(commands, repeats):
    """Each command's runs. Taking turns shares out the load of a virtual machine's neighbours."""
    return zip(*([run(command) for command in commands] for _ in range(repeats)), strict=True)


def describe_times(runs):
    times = [one[0] for one in runs]
    return f"{statistics.median(times):.3g} s ({min(times):.3g} to {max(times):.3g})"


def speed():
    print(f"explain: {describe_times([run('explain tid*2') for _ in range(15)])}")
    for command, repeats in [("run gemv", 15), ("run gemm --set batch=4096", 5), (SWEEP, 1)]:
        run(command + (" --set cols=1024" if repeats == 1 else ""))
        two, one = in_turns([f"{command} --threads {threads}" for threads in (2, 1)], repeats)
        print(f"{command}: {describe_times(two)}, and on one thread {describe_times(one)}", flush=True)


def scaling():
    for workload, size in [("saxpy --set elements=", 10**7), ("gemv --set rows=", 16384)]:
        commands = [f"run --exact --no-advice {workload}{size * factor}" for factor in (1, 10)]
        for command, runs in zip(commands, in_turns(commands, 3), strict=True):
            buffers = sum(one["allocated_bytes"] for one in runs[0][2]["runs"][0]["launches"][0]["buffers"])
            megabytes = max(one[1] for one in runs) - buffers / 1e6
            print(f"{command}: {describe_times(runs)}, {megabytes:.0f} MB beyond the buffers", flush=True)


def sampling():
    def figures(result):
        moved = sum(
            one["metrics"][f"dram__bytes_{way}.sum"]
            for one in result["launches"]
            for way in ("read", "write")
        )
        return result["time_us"], moved

    for workload in SAMPLED:
        default, exact = (
            run(f"run {workload} --no-advice {flags}")[2]["runs"][0] for flags in ("", "--exact --no-check")
        )
        errors = [
            f"{own / true - 1:+.1%}" for own, true in zip(figures(default), figures(exact), strict=True)
        ]
        sampled = any(one["sampled"] for one in default["launches"])
        print(
            f"{workload}: " + (f"time {errors[0]}, DRAM bytes {errors[1]}" if sampled else "not sampled"),
            flush=True,
        )


if __name__ == "__main__":
    for part in (speed, scaling, sampling):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
