"""Gives the program input past each stated limit, and prints what the refusal costs."""

import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() "
LAUNCH = "--grid 1 --block 32"
TEXTS = {
    "deep.ptx": PTX + "{" * 100_000 + "}" * 100_000,
    "deep.yaml": "base: " + "[" * 100_000 + "]" * 100_000,
    "deep.json": "[" * 1_000_000,
    "wide.mtx": "%%MatrixMarket matrix coordinate real general\n99999999999 9 1\n1 1 1\n",
    "full.mtx": "%%MatrixMarket matrix coordinate real general\n999999 999999 99999999999\n1 1 1\n",
    "endless.cu": "__global__ void k(volatile int* p) { for (int i = 0;; ++i) p[i % 32] = i; }",
    "waits.cu": "__global__ void k(volatile int* p) { while (*p == 0) {} }",
    "counts.cu": "__global__ void k(int* p) { int i = 1; while (i != 0) i = 3 * i + 2; *p = i; }",
}
# Files of 4 GiB that start like this, and take no room on the disk.
STARTS = {
    "huge.cu": b"//",
    "huge.yaml": b"#",
    "huge.json": b"{",
    "huge.csv": b"address,",
    "huge.mtx": b"%%MatrixMarket matrix coordinate real general\n",
    "huge.safetensors": struct.pack("<Q", 1 << 31) + b"{",
}
COMMANDS = [
    f"run huge.cu {LAUNCH}",
    "run huge.yaml",
    "run saxpy --gpu huge.yaml",
    "llm huge.json",
    "diff huge.json huge.json",
    "replay huge.csv",
    "run spmv --set matrix=huge.mtx",
    "run gemv --set weights=huge.safetensors:w",
    "run gemv --set weights=many.safetensors:w",
    f"run deep.ptx {LAUNCH}",
    "run saxpy --gpu deep.yaml",
    "diff deep.json deep.json",
    "explain " + "(" * 10_000 + "tid" + ")" * 10_000,
    "run spmv --set matrix=wide.mtx",
    "run spmv --set matrix=full.mtx",
    "run gemv --set rows=16777216 --set cols=1048576",
    "run spmv --set rows=16777216 --set cols=16777216 --set density=0.5",
    "run block_sparse --set rows=1048576 --set cols=1048576",
    "run sparse24 --set rows=1048576 --set cols=1048576",
    "sweep saxpy --vary elements=1..999999999999:1",
    "run waits.cu --grid 1,99999999 --block 32 --arg p=i32[32]",
    f"run waits.cu {LAUNCH} --arg p=i32[99999999999]",
    f"run waits.cu {LAUNCH} --arg p=i32[32]",
    f"run counts.cu {LAUNCH} --arg p=i32[32]",
    f"run endless.cu {LAUNCH} --arg p=i32[32]",
]


def refuse(command, folder):
    """Returns the seconds, the peak memory in MB, and the message."""
    start = time.perf_counter()
    words = [ROOT / "build/bin/memwarp", *command.split()]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (2, 3):
        sys.exit(f"memwarp {command[:70]} was not refused: {message}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000, message.strip()


def write_many_tensors(path, count=1_000_000):
    entry = b'"%07d":{"dtype":"F32","shape":[0],"data_offsets":[0,0]},'
    with path.open("wb") as file:
        file.write(struct.pack("<Q", count * len(entry % 0) + 1) + b"{")
        file.writelines(entry % index for index in range(count))


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, text in TEXTS.items():
            Path(folder, name).write_text(text)
        for name, start in STARTS.items():
            Path(folder, name).write_bytes(start)
            os.truncate(Path(folder, name), 1 << 32)
        write_many_tensors(Path(folder, "many.safetensors"))
        for command in COMMANDS:
            seconds, megabytes, message = refuse(command, folder)
            print(f"{seconds:5.2f} s {megabytes:4.0f} MB  {command[:60]:60}  {message[:120]}", flush=True)


if __name__ == "__main__":
    main()
