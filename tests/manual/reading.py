"""The pages of the manual, and the blocks of code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(PAGES[page]) if kind == language]


def commands(page):
    return [line for code in blocks(page, "sh") for line in code.replace("\\\n", "").splitlines()]


def prose(page):
    return BLOCK.sub("", PAGES[page])
