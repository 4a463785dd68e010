"""The app in headless Chromium, on pets-s2l1. Server and browser share the machine."""

import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import options, table

_WATCH = """() => {
    window.gaps = [];
    const tick = (last) => requestAnimationFrame((now) => [gaps.push(now - last), tick(now)]);
    requestAnimationFrame(tick);
}"""
_REQUESTS = """(part) => performance.getEntriesByType("resource")
    .filter((entry) => entry.name.includes(part)).map((entry) => entry.duration)"""


def measure(page: Page, video: str) -> list[list[str]]:
    page.evaluate("performance.setResourceTimingBufferSize(100000)")
    page.evaluate(_WATCH)
    started = time.monotonic()
    page.set_input_files("#file", video)
    page.wait_for_selector(".people g")
    first = time.monotonic() - started
    page.wait_for_function("() => document.getElementById('progress-text').textContent.startsWith('Done')")
    whole = time.monotonic() - started
    played = int(page.get_attribute("#views", "data-position") or 0) / 10
    gaps, answers = page.evaluate("gaps"), page.evaluate(_REQUESTS, "/api/state")
    return [
        ["from choosing the file to the first boxes", f"{first:.2f} s"],
        ["all 79.5 s processed after", f"{whole:.1f} s"],
        ["played meanwhile", f"{played:.1f} s"],
        ["between the page's repaints: median, longest", f"{np.median(gaps):.0f} ms, {max(gaps):.0f} ms"],
        ["the server's answers: median, longest", f"{np.median(answers):.0f} ms, {max(answers):.0f} ms"],
    ]


def main() -> None:
    video = options(__doc__).parse_args().shared / "data/pets-s2l1/video.avi"
    command = [sys.executable, "-m", "passerby", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(app.stdout.readline().strip())
            page.wait_for_selector("#sample")
            table(["", "time"], measure(page, str(video)))
        finally:
            app.terminate()


if __name__ == "__main__":
    main()
