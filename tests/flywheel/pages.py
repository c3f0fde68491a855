"""The manual's pages, and the code in them."""

import re
import shlex
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Each one's language and text, and the file that the reader is told to save it as."""
    text = page.read_text()
    for fence in _FENCE.finditer(text):
        saved = re.search(r"Save this as `([\w.]+)`:\s*\Z", text[: fence.start()])
        yield fence[1], textwrap.dedent(fence[2]), saved and saved[1]


def prose(page):
    return _FENCE.sub("", page.read_text())


def commands_in(text):
    """The arguments of each `flywheel` in some lines of shell. What is in [brackets] counts as given."""
    for line in text.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^(?:\S+\$ |\$ )?(?:[A-Z_]+=\S+ )*|[|&] )flywheel (.*)", line):
            given = re.sub(r"(?<= )\[([^]]*)]", r"\1", re.split(r" [|&<>]+( |$)", found[1])[0])
            yield shlex.split(given.replace("...", ""), comments=True)
