"""The commands in the docs work as they are written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
LOG = ROOT / "examples/access.log"
SAMPLES = {
    "a.txt": "pear\napple\nfig\npear\nlime\napple\npear\n",
    "b.txt": "plum\nfig\npear\nplum\n",
    "ids.txt": "10\n9\n10\n200\n",
    "old.csv": "id,email,updated\n1,a@example.com,May\n2,b@example.com,May\n",
    "new.csv": "id,email,updated\n2,c@example.com,June\n3,a@example.com,June\n",
    "unsubscribed.txt": "A@example.com\n",
    "events.jsonl": '{"user":{"id":7}}\n',
}


@pytest.fixture
def shell(bigset, binary):
    for name, text in SAMPLES.items():
        bigset.write(name, text)
    for name in ("access.log", "today.log", "old.log", "new.log"):
        shutil.copy(LOG, name)
    environment = os.environ | {"PATH": f"{binary.parent}:{os.environ['PATH']}", "LC_ALL": "C"}

    def run(command):
        done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode in ((0, 1) if command.startswith("bigset diff") else (0,)), (command, done.stderr)
        return done.stdout

    return run


def commands_in(page):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    # Other tests start Redis and the cluster.
    return [line for line in re.findall(r"^bigset .*", blocks, re.MULTILINE) if not re.search("redis:|--engine", line)]


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(shell, page):
    for command in commands_in(page):
        shell(command)


def test_the_recipes_print_what_the_standard_tools_do(shell):
    pairs = re.findall(r"^\| `(.*)` \| `(bigset .*)` \|$", (ROOT / "docs/recipes.md").read_text(), re.MULTILINE)
    assert len(pairs) > 10
    for theirs, ours in pairs:
        expected = re.sub(r"^ +(\d+) ", "\\1\t", shell(theirs.replace(r"\|", "|")), flags=re.MULTILINE)
        assert shell(ours) == expected != "", ours


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists(), target
