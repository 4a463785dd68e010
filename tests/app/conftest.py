import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.app.running import running_app


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, unless a test asks for Firefox. That is the ordinary build, driven by WebDriver BiDi."""
    name = getattr(request, "param", "chromium")
    if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"needs {name} on the PATH")
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(
            executable_path=program, channel="moz-firefox" if name == "firefox" else None
        )


@pytest.fixture
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def page(browser, app):
    """It fails the test for a script error, a dialog, or a request to anywhere else."""
    unemulated = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")
    page, faults = browser.new_page(viewport={"width": 1366, "height": 860}, **unemulated), []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("dialog", lambda fault: faults.append(fault))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on(
        "request", lambda sent: re.match(f"data:|(blob:)?{app.origin}/", sent.url) or faults.append(sent.url)
    )
    page.goto(app.link)
    yield page
    page.close()
    assert not faults
