"""Seeded inputs give the same bytes as sort, comm and awk, from files and from pipes."""

import os
import random
import subprocess
from pathlib import Path

import pytest

ACCESS_LOG = Path(__file__).resolve().parent.parent / "examples" / "access.log"
RANK = r"sort -t $'\t' -k1,1nr -k2"
COUNT = r"""awk '!($1 in n) {order[++keys] = $1} {n[$1] += %s}
    END {for (i = 1; i <= keys; i++) print n[order[i]] "\t" order[i]}'"""

# bigset's arguments, and a script that does the same to the files a and b.
JOBS = {
    "uniq a b": "awk '!seen[$0]++' a b",
    "uniq -k1 a b": "awk '!seen[$1]++' a b",
    "uniq -k-1 --keys a": "awk '!seen[$NF]++ {print $NF}' a",
    "uniq -k1 --last a": "tac a | awk '!seen[$1]++' | tac",
    "uniq --sort a b": "sort -u a b",
    "uniq --sort --repeated a b": "sort a b | uniq -d",
    "uniq --sort --single a b": "sort a b | uniq -u",
    "uniq --sort-numeric -k2 --keys a": "cut -d ' ' -f2 a | sort -nu",
    "common --sort a b": "comm -12 <(sort -u a) <(sort -u b)",
    "common -k1 a b": "awk 'NR == FNR {b[$1]; next} $1 in b' b a",
    "minus --sort a b": "comm -23 <(sort -u a) <(sort -u b)",
    "minus -k1 a b": "awk 'NR == FNR {b[$1]; next} !($1 in b)' b a",
    "diff a b": """only() { awk -v op="$1" 'NR == FNR {seen[$0]++; next} !seen[$0]++ {print op, $0}' $3 $2; }
        only '<' a b; only '>' b a""",
    "count -k1 a b": COUNT % "1" + " a b",
    "count -k1 --sum 2 a": COUNT % "$2" + " a",
    "top -k1 -n25 a b": COUNT % "1" + f" a b | {RANK} | sed -n 1,25p",
    "top -k1 -n0 a": COUNT % "1" + f" a | {RANK}",
}

# Each makes a key from a number. Integers and addresses are the kinds that bigset packs.
SHAPES = {
    "ids": lambda number: str(number * 7919),
    "urls": lambda number: f"https://example.com/{number % 97}/{'p' * (number % 60)}{number}",
    "mixed": lambda number: (f"{number}", f"0{number - 1}", f"10.0.{number >> 8}.{number & 255}", f"é{number}")[
        number % 4
    ],
}


def shell(script: str, directory: Path) -> bytes:
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.check_output(command, cwd=directory, env=os.environ | {"LC_ALL": "C"})


@pytest.fixture(scope="module", params=SHAPES)
def inputs(request, tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp(request.param)
    make_key = SHAPES[request.param]
    rng = random.Random(request.param)
    for name in "ab":
        # Cubing makes a few keys hot and leaves a long tail.
        records = (f"{make_key(int(rng.random() ** 3 * 60_000))} {rng.randrange(12)}\n" for _ in range(40_000))
        (directory / name).write_text("".join(records), encoding="utf-8")
    return directory


@pytest.mark.parametrize("job", JOBS)
def test_same_answer(bigset, inputs, job):
    expected = shell(JOBS[job], inputs).splitlines()
    assert expected
    status = 1 if job.startswith("diff") else 0
    assert bigset(*job.split(), cwd=inputs, status=status).splitlines() == expected
    piped = ["-" if word == "a" else word for word in job.split()]
    output = bigset(*piped, "-m32M", "-j1", stdin=(inputs / "a").read_bytes(), cwd=inputs, status=status)
    assert output.splitlines() == expected


def test_clients_of_an_access_log(bigset):
    assert bigset("uniq", "-k1", ACCESS_LOG) == shell("awk '!seen[$1]++' access.log", ACCESS_LOG.parent)
    ranking = shell(COUNT % "1" + f" access.log | {RANK} | sed -n 1,10p", ACCESS_LOG.parent)
    assert bigset("top", "-k1", ACCESS_LOG) == ranking
