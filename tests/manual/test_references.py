"""What the pages name exists: other pages and their headings, options, and benchmarks."""

import re

import pytest
import typer

from passerby.cli import app
from tests.manual.reading import BLOCK, PAGES, ROOT, prose


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = ((ROOT / page).parent / name).resolve() if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target.relative_to(ROOT).as_posix()), (name, anchor)


@pytest.mark.parametrize("page", PAGES)
def test_no_example_escapes_the_tests(page):
    assert not re.search(r"\n\n {4}\S", prose(page)), "fence it"
    languages = {language for language, _ in BLOCK.findall(PAGES[page])}
    assert languages <= {"sh", "python", "toml", "yaml", "json", "csv", "sql", "text"}


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_the_text_exist(page):
    known = typer.main.get_command(app).commands
    for name, rest in re.findall(r"`passerby (\w+)([^`]*)`", prose(page)):
        options = {option for parameter in known[name].params for option in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options
    for module in re.findall(r"`python -m ([\w.]+)", prose(page)):
        assert any((ROOT / f"{module.replace('.', '/')}{end}.py").exists() for end in ("", "/__main__"))
