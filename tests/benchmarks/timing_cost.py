"""Counts the host instructions of timing alone, under callgrind. Give it the programs to compare."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

MEMWARP = Path(__file__).resolve().parents[2] / "build/bin/memwarp"
WORKLOADS = ["saxpy --set elements=2000000", "gemv", "gemm"]
FLAGS = "--exact --threads 1 --no-advice --no-check --no-hazards"
TIMING = "memwarp::(Session::launch|Gpu::simulate)"
EXECUTION = "memwarp::ptx::Executor::next"


def instructions(program, workload):
    with tempfile.NamedTemporaryFile() as profile:
        command = [program, "run", *workload.split(), *FLAGS.split()]
        callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}"]
        subprocess.run([*callgrind, *command], check=True, capture_output=True)
        report = subprocess.check_output(["callgrind_annotate", "--inclusive=yes", profile.name], text=True)

    def inclusive(function):
        return int(re.search(rf"^ *([\d,]+) .*{function}\(", report, re.MULTILINE)[1].replace(",", ""))

    return inclusive(TIMING) - inclusive(EXECUTION)


if __name__ == "__main__":
    for workload in WORKLOADS:
        counts = [instructions(program, workload) for program in sys.argv[1:] or [MEMWARP]]
        print(
            f"{workload}:",
            ", ".join(f"{count / 1e6:.0f} M ({counts[0] / count:.2f}x)" for count in counts),
            flush=True,
        )
