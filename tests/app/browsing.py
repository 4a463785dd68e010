"""Working the page as a user does."""

import os
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


def shoot(page, name):
    if folder := os.environ.get("PASSERBY_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True, caret="initial")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def done(page):
    expect(page.locator("#progress-text")).to_contain_text("Done")


def at_frame(page, position):
    expect(page.locator("#views")).to_have_attribute("data-position", str(position))


def go_to(page, position):
    if button(page, "Pause").is_visible():
        button(page, "Pause").click()
    page.locator("#seek").fill(str(position))
    at_frame(page, position)


def click_at(page, *points):
    canvas = page.locator(".frame canvas").first
    canvas.scroll_into_view_if_needed()
    place = canvas.bounding_box()
    for x, y in points:
        page.mouse.click(place["x"] + x / 768 * place["width"], place["y"] + y / 576 * place["height"])


def boxes_on_screen(page, size):
    """As the browser laid them out over the picture, in the frame's pixels."""
    return np.array(
        page.evaluate(
            """([width, height]) => {
                const picture = document.querySelector(".frame canvas").getBoundingClientRect();
                const [across, down] = [width / picture.width, height / picture.height];
                return [...document.querySelectorAll(".people rect:not(.rim)")].map((box) => {
                    const { left, top, right, bottom } = box.getBoundingClientRect();
                    return [(left - picture.left) * across, (top - picture.top) * down,
                            (right - picture.left) * across, (bottom - picture.top) * down];
                });
            }""",
            size,
        )
    ).reshape(-1, 4)


def download(page, name, folder):
    with page.expect_download(timeout=120_000) as coming:
        button(page, name).click()
    coming.value.save_as(path := folder / coming.value.suggested_filename)
    return path
