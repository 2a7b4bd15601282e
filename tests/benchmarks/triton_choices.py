"""Autotunes the kernels of the `triton` suite on the simulated H100, and judges the choices.

usage: triton_choices.py FOLDER    The folder holds times.csv and kernels/triton_kernels.py. Needs PyTorch.
"""

import csv
import runpy
import sys
from pathlib import Path

import memwarp
import torch
import triton


def halves(count):
    return torch.rand(count).half()


def launches(kernels):
    """For each family: its kernel, its grid and its arguments, at the sizes that were measured."""
    packed = torch.randint(-(2**31), 2**31, (4096 // 8 * 8192,), dtype=torch.int32)
    int4 = (halves(16 * 4096), packed, halves(32 * 8192) / 50, halves(16 * 8192), 16, 8192, 4096)
    return {
        "triton_matmul": (
            kernels["matmul"],
            lambda tile: (1024 // tile["BM"], 2048 // tile["BN"]),
            (halves(1024 * 2048), halves(2048 * 2048), halves(1024 * 2048), 1024, 2048, 2048),
        ),
        "triton_int4_decode": (kernels["matmul_int4"], lambda tile: (1, 8192 // tile["BN"]), int4),
        "triton_attention": (
            kernels["attention"],
            lambda tile: (2048 // tile["BM"], 16),
            (*(halves(16 * 2048 * 64) for _ in range(4)), 2048),
        ),
        "triton_softmax_odd": (kernels["softmax"], (4096,), (halves(4096 * 4097), halves(4096 * 4097), 4097)),
    }


def config_of(row):
    values = {
        key: int(value) for key, value in (part.split("=") for part in row["id"].split("/")[1].split(","))
    }
    return triton.Config(values, num_warps=values.pop("warps"), num_stages=values.pop("stages"))


def main():
    folder = Path(sys.argv[1])
    with (folder / "times.csv").open() as file:
        rows = list(csv.DictReader(file))
    for family, (kernel, grid, arguments) in launches(
        runpy.run_path(folder / "kernels/triton_kernels.py")
    ).items():
        own = [row for row in rows if row["family"] == family]
        configs = [config_of(row) for row in own]
        tuned = triton.autotune(configs, key=[])(kernel)
        with memwarp.simulate(gpu="h100"):
            tuned[grid](*arguments)
        for row, config in zip(own, configs, strict=True):
            simulated_us = 1000 * tuned.configs_timings[config][0]
            print(f"  {row['id']:58} {simulated_us:6.1f} us, measured {row['cold_us']}")
        chosen = own[configs.index(tuned.best_config)]
        loss = float(chosen["cold_us"]) / min(float(row["cold_us"]) for row in own) - 1
        print(f"{chosen['id']} is chosen, and was measured {loss:.1%} behind the best", flush=True)


if __name__ == "__main__":
    main()
