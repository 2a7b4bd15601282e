"""Times whole commands beside another build of Memwarp, each on one core, and prints the worst ratio first.

Kernels are compiled before they are timed, and no result is kept from an earlier command.
"""

import argparse
import csv
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from against_accel_sim import GPU, WORKLOADS

ROOT = Path(__file__).resolve().parents[2]
H100 = ROOT.parent / "shared/h100"
ONE_THREAD = "--threads 1"
UNCHECKED = f"--gpu h100 --no-check {ONE_THREAD}"
STENCIL = (
    f"run {ROOT}/validation/suite/kernels/stencil2d.cu --kernel jacobi --grid 96,{{0}} --block 32,8 "
    "--arg in=f32[{1}]:random --arg out=f32[{1}] --arg pitch=i32:3136 --arg left=i32:32"
)
# Each at a usual size and at ten times that.
SIZES = {
    "gemm": [f"run gemm --set rows={4096 * factor} --set batch=64" for factor in (1, 10)],
    "attention": [f"run attention --set context={8192 * factor}" for factor in (1, 10)],
    "stencil": [STENCIL.format(256 * factor, 3136 * (2048 * factor + 2)) for factor in (1, 10)],
    "gemv": [f"run gemv --set rows={4096 * factor}" for factor in (1, 10)],
}
COMMANDS = [
    "explain tid*2",
    f"run saxpy --set elements=1024 {ONE_THREAD}",
    f"run repack --gpu a100 {ONE_THREAD}",
    f"run copy --set stride=2 --gpu rtx3090 {ONE_THREAD}",
    f"run gemv --cache warm {ONE_THREAD}",
    f"run gemm --set batch=4096 {ONE_THREAD}",
    f"run gemm --set batch=4096 --no-check {ONE_THREAD}",
    f"sweep gemv --vary block=64,128,256 --fresh {ONE_THREAD}",
    f"tune spmv {ONE_THREAD}",
    *(f"llm {ROOT}/examples/models/llama-2-{size}.json {ONE_THREAD}" for size in ("7b", "70b")),
]
MANY_LAUNCHES = """
__global__ void step(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
int main(int count, char** words) {
  float* x;
  cudaMalloc(&x, 4096);
  for (int launch = 0; launch < atoi(words[1]); ++launch) step<<<4, 256>>>(x);
  return cudaDeviceSynchronize();
}
"""


class Build:
    """A build folder, with a cache of its own that keeps nothing but compiled kernels."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.cache = cache

    def run(self, command, folder, check=True):
        """Returns the seconds and what it printed."""
        shutil.rmtree(self.cache / "llm", ignore_errors=True)
        words = shlex.split(command)
        program = [sys.executable, "-c"] if words[0] == "python" else [self.folder / "bin/memwarp", words[0]]
        modules = os.pathsep.join([str(self.folder / "python"), *sys.path])
        paths = {"MEMWARP_CACHE_DIR": str(self.cache), "PYTHONPATH": modules}
        start = time.perf_counter()
        done = subprocess.run(
            [*program, *words[1:]],
            cwd=folder,
            env=os.environ | paths,
            capture_output=True,
            text=True,
            check=False,
        )
        if check and done.returncode != 0:
            sys.exit(f"{self.folder}: {command}\n{done.stderr}")
        return time.perf_counter() - start, done.stdout

    def seconds(self, command, folder):
        """A run that had to compile is made again."""
        if command.startswith("run "):
            # It compiles, and stops at once.
            self.run(f"{command} --max-steps 1", folder, check=False)
        while True:
            entries = {path for path in self.cache.iterdir() if path.is_file()}
            seconds, _ = self.run(command, folder)
            if entries == {path for path in self.cache.iterdir() if path.is_file()}:
                return seconds


def measured_rows(every):
    if not H100.is_dir():
        return []
    with (H100 / "times.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["suite"] in {"apps", "triton", "library"}]
    return [
        (row["id"], f"run {row['arguments']} --gpu h100 {ONE_THREAD}") for row in rows[every - 1 :: every]
    ]


def replays(build, folder):
    for name, workload in WORKLOADS.items():
        trace = name.replace(" ", "_")
        gpu = " ".join(GPU)
        build.run(f"run {workload} {gpu} --no-advice --save-trace {trace} --trace-format accel-sim", folder)
        yield name, f"replay {trace} {gpu} --exact --no-advice {ONE_THREAD}"


def programs(folder):
    (folder / "many.cu").write_text(MANY_LAUNCHES)
    subprocess.run(["nvcc", "-cudart=shared", "-arch=sm_89", "many.cu", "-o", "many"], cwd=folder, check=True)
    return [(f"{count} launches", f"exec {ONE_THREAD} -- ./many {count}") for count in (1000, 10000)]


def cases_of(part, build, every, folder):
    """Each case's name and command."""
    if part == "kernels":
        return measured_rows(every)
    if part == "sizes":
        return [
            (f"{name} x{factor}", f"{command} {UNCHECKED}")
            for name, commands in SIZES.items()
            for factor, command in zip((1, 10), commands, strict=True)
        ]
    if part == "replay":
        return list(replays(build, folder))
    if part == "exec":
        return programs(folder)
    if part == "python":
        calls = [f"memwarp.run('gemv', dict(rows={rows}))" for rows in (4096, 40960)]
        return [(call, f'python "import memwarp; {call}"') for call in calls]
    return [(command.removesuffix(ONE_THREAD).replace(f"{ROOT}/", ""), command) for command in COMMANDS]


def main():
    parts = ["kernels", "sizes", "commands", "exec", "replay", "python"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's folder, which has bin/memwarp")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--every", type=int, default=1, help="take one in so many of the measured kernels")
    parser.add_argument("--match", default="", help="a regular expression for the cases' names")
    parser.add_argument("--core", type=int, default=max(os.sched_getaffinity(0)))
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    os.sched_setaffinity(0, {options.core})

    results = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        builds = [
            Build(path.resolve(), Path(tempfile.mkdtemp(dir=folder)))
            for path in (options.other, options.build)
        ]
        for part in options.parts:
            for name, command in cases_of(part, builds[1], options.every, folder):
                if not re.search(options.match, name):
                    continue
                other, own = (
                    one.seconds(command, H100 / "kernels" if part == "kernels" else folder) for one in builds
                )
                results.append(
                    {"ratio": other / own, "part": part, "case": name, "other_s": other, "own_s": own}
                )
                print(f"{name}: {other / own:.2f}", file=sys.stderr, flush=True)

    print("| times as fast | part | case | the other build | this one |\n" + "| --- " * 5 + "|")
    for one in sorted(results, key=lambda one: one["ratio"]):
        print("| {ratio:.2f} | {part} | {case} | {other_s:.3f} s | {own_s:.3f} s |".format(**one))
    for part in options.parts:
        if ratios := [one["ratio"] for one in results if one["part"] == part]:
            mean = statistics.geometric_mean(ratios)
            print(f"| {mean:.2f} | {part} | geometric mean of {len(ratios)} | | |")
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
