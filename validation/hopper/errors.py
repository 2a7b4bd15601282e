"""Simulates each case of hopper.cu on the h100, and compares its time with the measured one."""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parent


def simulated_us(memwarp: str, case: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        flags = ["--gpu", "h100", "--cache", "cold", "--no-hazards", "--no-advice", "--json", str(report)]
        program = [str(FOLDER / "hopper.cu"), "--", case]
        subprocess.run([memwarp, "exec", *flags, *program], check=True, capture_output=True)
        return float(json.loads(report.read_text())["runs"][0]["launches"][-1]["time_us"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memwarp", nargs="?", default="memwarp", help="the program")
    memwarp = parser.parse_args().memwarp
    errors = []
    with (FOLDER / "hopper.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            errors.append(simulated_us(memwarp, row["id"]) / float(row["cold_us"]) - 1)
            print(f"{row['id']:64} {row['cold_us']:>6} us {errors[-1]:+7.1%}")
    print(f"mean {statistics.mean(map(abs, errors)):.1%}, worst {max(errors, key=abs):+.1%}")


if __name__ == "__main__":
    main()
