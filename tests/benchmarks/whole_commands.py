"""Compares one thread with two, and the default mode with --exact."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

MEMWARP = Path(__file__).resolve().parents[2] / "build/bin/memwarp"
SWEEP = "sweep gemv --vary group=32,64,128,256 --vary block=64,128,256,512,1024 --vary pad=0..64:16 --fresh"
# Ten times the size of rows of the H100's suite.
SAMPLED = [
    "attention --set context=81920",
    "block_sparse --set rows=40960",
    "copy --set elements=167772160",
    "gemm --set rows=40960 --set batch=64",
    "gemm --set kernel=shared --set format=fp32 --set rows=2048 --set cols=512 --set batch=1024",
    "gemv --set rows=40960",
    "gemv --set rows=40960 --set format=fp16",
    "gemv --set rows=40960 --set format=q4_k",
    "reduce --set elements=167772160",
    "saxpy --set elements=167772160",
    "sparse24 --set rows=40960",
    "spmv --set layout=csr --set rows=40960",
    "transpose --set rows=12800 --set cols=12800",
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


def threads():
    for command, repeats in [("run gemv", 15), ("run gemm --set batch=1024", 3), (SWEEP, 1)]:
        run(command + (" --set cols=1024" if repeats == 1 else ""))
        two, one = in_turns([f"{command} --threads {count}" for count in (2, 1)], repeats)
        print(f"{command}: {describe_times(two)}, and on one thread {describe_times(one)}", flush=True)


def sampling():
    def figures(result):
        ways = ("read", "write")
        moved = [sum(one["metrics"][f"dram__bytes_{way}.sum"] for one in result["launches"]) for way in ways]
        return result["time_us"], *moved

    print("| workload | sampled | time | DRAM reads | DRAM writes | seconds | with --exact | peak MB |")
    for workload in SAMPLED:
        command = f"run {workload} --gpu h100 --no-advice --no-check --threads 1"
        (seconds, megabytes, report), (exact_seconds, _, exact) = run(command), run(f"{command} --exact")
        result = report["runs"][0]
        pairs = zip(figures(result), figures(exact["runs"][0]), strict=True)
        errors = " | ".join(f"{(own - true) / max(true, 1):+.1%}" for own, true in pairs)
        sampled = any(one["sampled"] for one in result["launches"])
        cost = f"{seconds:.1f} | {exact_seconds:.1f} | {megabytes:.0f}"
        print(f"| {workload} | {sampled} | {errors} | {cost} |", flush=True)


if __name__ == "__main__":
    for part in (threads, sampling):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
