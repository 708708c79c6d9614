"""The reader against pandas on large CSV files: python benchmarks/files.py [ROWS]"""

from timing import timed  # isort: skip

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from bootwise.data.files import read_table

NUMBERS = ["revenue", "clicks"]


def events(n_rows):
    rng = np.random.default_rng(0)
    return {
        "user": rng.integers(0, n_rows // 10, n_rows),
        "arm": rng.choice(["control", "treatment"], n_rows),
        "revenue": rng.lognormal(size=n_rows).round(4),
        "clicks": rng.poisson(3, n_rows),
    }


def compare(title, path, labels=(), identifiers=(), **dialect):
    ours, found = timed(
        lambda: read_table(
            str(path), numbers=NUMBERS, labels=labels, identifiers=identifiers
        ).numbers["revenue"],
        repeats=3,
    )
    columns, types = [*NUMBERS, *labels, *identifiers], dict.fromkeys(identifiers, str)
    theirs, expected = timed(
        lambda: pd.read_csv(path, usecols=columns, dtype=types, **dialect)["revenue"], repeats=3
    )
    np.testing.assert_allclose(found, expected, rtol=1e-14)
    print(f"| {title} | {ours:.2f} | {theirs:.2f} |")


def main(n_rows):
    print(f"| {n_rows:,} rows, CPU seconds | bootwise | pandas |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        plain, european = Path(folder, "plain.csv"), Path(folder, "european.csv")
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table(events(n_rows)), plain, options)
        european.write_bytes(plain.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        compare("two columns of numbers", plain)
        compare("with a group", plain, ["arm"])
        compare("with a group and an identifier", plain, ["arm"], ["user"])
        compare("with a group; semicolons, decimal commas", european, ["arm"], sep=";", decimal=",")


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 2_000_000)
