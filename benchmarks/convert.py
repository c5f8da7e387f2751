"""The CPU time and memory of reading and converting long recordings.

python -m benchmarks.convert
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow
import pyarrow.csv

from benchmarks.report import EYELINE, cost, show

READ = "from eyeline.tables.reader import read_table as r; r('{}', dict(time_s=float, x_px=float, y_px=float))"


def _write(path: Path, head: str, count: int, mark: bytes) -> None:
    numbers = np.random.default_rng(0).uniform(1, 1000, (3, count)).round(1)
    columns = [np.arange(count) / 1000, *numbers[:2]] if head.startswith("time_s") else [np.arange(count), *numbers]
    text, options = pyarrow.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    pyarrow.csv.write_csv(pyarrow.table({str(n): column for n, column in enumerate(columns)}), text, options)
    path.write_bytes(head.encode() + text.getvalue().to_pybytes().replace(b".", mark))


def written(path: Path, head: str, count: int, mark: bytes = b".") -> Path:
    """In another process, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_write, path, head, count, mark).result()
    return path


def main() -> None:
    rows = {}
    for count in (200_000, 2_000_000):
        with TemporaryDirectory() as folder:
            for name, mark in {"points": b".", "decimal commas": b","}.items():
                table = written(Path(folder, "t.tsv"), "time_s\tx_px\ty_px\n", count, mark)
                rows[f"read_table, {name}, {count:,}"] = cost(sys.executable, "-c", READ.format(table))
            rows[f"pandas.read_csv, told of the commas, {count:,}"] = cost(
                sys.executable, "-c", f"import pandas; pandas.read_csv('{table}', sep='\\t', decimal=',')"
            )
            heads = {
                "EyeLink": "START\t0\tLEFT\tSAMPLES\n",
                "Tobii": "Recording timestamp\tGaze point X\tGaze point Y\tPupil diameter left\n",
            }
            for name, head in heads.items():
                export = written(Path(folder, "t.txt"), head, count)
                rows[f"convert {name}, {count:,}"] = cost(*EYELINE, "convert", export, "-o", Path(folder, "t.csv"))
    show("Long tables, with the start of Python", rows, 1)


if __name__ == "__main__":
    main()
