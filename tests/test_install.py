"""What `cmake --install` leaves."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
pytestmark = pytest.mark.unsanitized


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", binary.parent, "--prefix", prefix)
    return prefix


def test_another_project_finds_the_library(prefix, tmp_path):
    output_of("cmake", "-G", "Ninja", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert output_of(tmp_path / "own_records") == "/cart: 3\n/home: 1\n"


def test_the_man_page_has_every_option_of_help(prefix):
    page = output_of("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rHY=0", prefix / "share/man/man1/bigset.1")
    options = set(re.findall(r"--[a-z-]+", output_of(prefix / "bin/bigset", "uniq", "--help")))
    assert "--seen" in options and options <= set(re.findall(r"--[a-z-]+", page))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("bigset co", "common count"),
        ("bigset top --s", "--strict --skip-blank --sum"),
        ("bigset uniq --format j", "jsonl"),
    ],
)
def test_bash_completes(prefix, typed, offered):
    *_, before, last = words = typed.split()
    script = f'. "$0"; COMP_WORDS=({typed}) COMP_CWORD={len(words) - 1}; _bigset bigset {last} {before}'
    script += "; echo ${COMPREPLY[*]}"
    completions = prefix / "share/bash-completion/completions/bigset"
    assert sorted(output_of("bash", "-c", script, completions).split()) == sorted(offered.split())
