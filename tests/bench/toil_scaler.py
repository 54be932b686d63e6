"""Packs a queue with the scaler of Debian's toil package, as the baseline for `snugjob plan`.

Usage: toil_scaler.py SNUGJOB_JSON JOBS_CSV. Prints the plan's price, and the CPU seconds of the packing alone.
"""
import csv
import json
import sys
import time
from pathlib import Path

from toil.provisioners.abstractProvisioner import Shape
from toil.provisioners.clusterScaler import binPacking


def main(config: Path, queue: Path) -> None:
    prices = {
        Shape(3600, kind["memory"], kind["cpus"], kind["scratch"], kind["preemptible"]): kind["price"]
        for kind in json.loads(config.read_text())["instance_types"]
    }
    jobs = [
        Shape(int(row["seconds"]), int(row["memory_mib"]), int(row["cpus"]), int(row["scratch_mib"]),
              row["preemptible"] == "true")
        for row in csv.DictReader(queue.read_text().splitlines())
    ]
    start = time.process_time()
    counts, _ = binPacking(list(prices), jobs, 1800)
    print(sum(prices[shape] * count for shape, count in counts.items()), time.process_time() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
