"""uniq --approx."""

import re

import pytest


def numbered(count: int) -> bytes:
    return b"".join(b"user-%d\n" % n for n in range(count))


@pytest.mark.parametrize("rate", [0.1, 0.01, 0.001])
def test_a_full_filter_drops_new_keys_at_about_the_rate(bigset, rate):
    count = 1_000_000
    last = 100_000
    bigset.write("in", numbered(count))
    printed = bigset("uniq", "--approx", rate, "--expect", count, "in").split()
    assert 0 < count - len(printed) <= rate * count
    # The last keys meet a filter that is nearly full, so they show that it is not larger than it need be.
    dropped_late = last - sum(int(key[5:]) >= count - last for key in printed[-last:])
    assert rate / 3 <= dropped_late / last <= rate


def test_no_duplicate_prints_and_threads_and_pipes_change_nothing(bigset):
    text = numbered(200_000)
    bigset.write("in", text * 2)
    options = ["uniq", "--approx", "0.05", "--expect", 200_000]
    printed = bigset(*options, "-j", 1, "in")
    numbers = [int(key[5:]) for key in printed.split()]
    assert numbers == sorted(set(numbers))
    assert bigset(*options, "-j", 4, stdin=text * 2) == printed


def test_a_filter_that_cannot_fit_names_the_memory_that_would_do(bigset):
    options = ["uniq", "--approx", "0.001", "--expect", "600M"]
    enough = re.search(r"use -m (\w+)", bigset.error(*options, "-m", "1G", stdin="a\n"))[1]
    assert bigset(*options, "-m", enough, stdin="a\na\n") == b"a\n"


def test_a_filter_that_fills_up_stops_the_run(bigset):
    done = bigset.run("uniq", "--approx", "0.001", "--expect", 10_000, stdin=numbered(100_000), status=2)
    assert b"raise --expect" in done.stderr
    assert 10_000 <= done.stdout.count(b"\n") < 12_000
