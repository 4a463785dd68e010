"""The page loses nothing, and shows what is so."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from passerby.detection.bundled import MODELS
from passerby.sample import CLIP
from tests.app.browsing import MARKUP, at_frame, button, click_at, done, download, go_to, shoot
from tests.app.running import command_line
from tests.media.making import make_video
from tests.media.serving import PASSWORD, RtspCamera, web_server

LINE = (470, 190), (560, 420)


def with_a_line(page):
    button(page, "Try the sample").click()
    done(page)
    button(page, "Add line").click()
    click_at(page, *LINE)
    expect(page.locator(".totals")).to_contain_text(re.compile(r"[1-9]\d* in"))


def drag(page, start, end):
    canvas = page.locator(".frame canvas").first
    canvas.scroll_into_view_if_needed()
    place = canvas.bounding_box()
    for (x, y), action in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(
            place["x"] + x / 768 * place["width"], place["y"] + y / 576 * place["height"], steps=2
        )
        action()


def enter(page, label, text):
    page.get_by_label(label).select_text()
    page.keyboard.press("Delete")
    page.keyboard.type(str(text))
    page.keyboard.press("Tab")


def settled(page):
    page.wait_for_function("() => !document.querySelector('main').matches('[aria-busy=true]')")


@pytest.mark.parametrize(("browser", "width"), [("chromium", 375), ("firefox", 1366)], indirect=["browser"])
def test_editing_shapes_and_settings(page, app, width, clip_frames, tmp_path):
    page.set_viewport_size({"width": width, "height": 860})
    with_a_line(page)
    came, went = re.findall(r"\d+", page.locator(".totals").inner_text())
    enter(page, "Name of line 1", "gate")
    enter(page, "Name for “in” at line 1", "to the station")
    enter(page, "Name for “out” at line 1", MARKUP)
    button(page, "Reverse line 1").click()
    expect(page.locator(".totals")).to_have_text(f"{went} to the station, {came} {MARKUP}")
    expect(page.locator("#crossings-list li")).to_have_count(int(came) + int(went))
    first = app.ask("GET", "crossings", {"start": 0, "stop": 1}).json()[0]
    page.locator("#crossings-list button").first.click()
    at_frame(page, first["position"])
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    drag(page, (515, 305), (415, 305))
    expect(page.get_by_label("Points of line 1")).to_have_value(
        re.compile(r"^4[56]\d,4[12]\d 3[67]\d,1[89]\d$")
    )
    button(page, "Undo").click()
    button(page, "Remove gate").click()
    expect(page.locator("#shapes li")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.locator(".totals")).to_have_text(f"{went} to the station, {came} {MARKUP}")

    page.evaluate(
        """() => Object.entries({ min_height: 60, max_height: 200, threshold: 0.6 })
        .forEach(([name, value]) => {
            const field = Object.assign(document.querySelector(`[name=${name}]`), { value });
            field.dispatchEvent(new Event("change", { bubbles: true }));
        })"""
    )
    settled(page)
    assert {"min_height": 60, "max_height": 200, "threshold": 0.6}.items() <= app.state()["choices"].items()
    button(page, "Ignore area").click()
    click_at(page, (10, 10), (380, 10), (380, 560), (10, 560), (10, 10))
    go_to(page, 30)
    expect(page.locator(".people .ignored").first).to_be_visible()
    shoot(page, f"editing-{width}")
    page.reload()
    at_frame(page, 30)
    page.locator("#seek").click(position={"x": 2, "y": 20})
    page.keyboard.press("Space")
    expect(button(page, "Pause")).to_be_visible()

    page.set_input_files("#file", make_video(tmp_path / "half.mp4", [own[::2, ::2] for own in clip_frames]))
    button(page, "Stretch them to fit").click()
    expect(page.get_by_label("Points of line 1")).to_have_value(re.compile(r"^2[78]\d"))
    assert app.state()["scene"]["lines"][0]["directions"] == ["to the station", MARKUP]


def test_a_report_is_still_saved_after_a_reload(page, tmp_path):
    with_a_line(page)
    page.get_by_label("Blur people").check()
    page.get_by_label("Crossings to check").fill("2")
    with page.expect_download(timeout=120_000) as coming:
        button(page, "Report").click()
        expect(page.locator("#chore")).to_be_visible()
        page.reload()
    text = coming.value.path().read_text()
    came, went = re.findall(r"\d+", page.locator(".totals").inner_text())
    assert f"<b>{came}</b> in, <b>{went}</b> out" in text and text.count('alt="Crossing ') == 2


def test_a_streams_counts_outlast_a_change_and_its_outage_shows(page, app):
    with web_server() as camera:
        page.get_by_label("address").fill(f"http://admin:x{PASSWORD}@{camera.place}/locked")
        button(page, "Connect").click()
        expect(page.get_by_role("alert")).to_contain_text("password was refused")
        expect(page.get_by_label("address")).to_have_value("")
        page.get_by_label("address").fill(f"http://{camera.place}/camera")
        button(page, "Connect").click()
        before = app.until(lambda state: len(state.get("counts", {}).get("times", ())) > 5)["counts"]["times"]
        page.get_by_label("Compare with").select_option("thorough")
        expect(page.locator("#lapses")).to_contain_text("The settings were changed")
        assert app.state()["counts"]["times"][: len(before)] == before
        camera.frozen = True
        expect(page.locator("#lapses")).to_contain_text("No picture for")
        camera.frozen = False
        expect(page.locator("#lapses")).to_contain_text("in which nobody was counted")
        go_to(page, 0)
        button(page, "Back to live").click()
        expect(page.locator(".view figcaption").last).to_contain_text("Right: thorough")


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
def test_rtsp_plays(page, tmp_path):
    with RtspCamera(tmp_path) as camera:
        page.get_by_label("address").fill(camera.url)
        button(page, "Connect").click()
        page.wait_for_function("() => document.getElementById('views').dataset.position > 3")
        assert camera.password not in page.content()


@pytest.mark.parametrize("seed", [0])
def test_after_random_doings_the_totals_are_those_of_the_saved_scene(page, seed, tmp_path):
    rng, model = random.Random(seed), tmp_path / "mine.safetensors"
    model.write_bytes(MODELS.find("thorough").read_bytes())

    def line():
        button(page, "Add line").click()
        click_at(page, (rng.randrange(250, 650), 100), (rng.randrange(250, 650), 500))

    def if_there(locator):
        settled(page)
        if locator.count() and locator.first.is_enabled():
            locator.first.click()

    actions = [
        line,
        lambda: enter(page, "Shortest person", rng.choice(["", 60, 75])),
        lambda: enter(page, "Tallest person", rng.choice(["", 20, 90, 200])),
        lambda: enter(page, "True frames a second", rng.choice(["", 7, 20])),
        lambda: page.get_by_label("Threshold").fill(rng.choice(["0.3", "0.7", "0.95"])),
        lambda: page.get_by_label("Motion gating").select_option(rng.choice(["auto", "off"])),
        lambda: page.get_by_label("Compare with").select_option(rng.choice(["", "default"])),
        lambda: page.get_by_label("People are counted by").select_option(rng.choice(["feet", "centre"])),
        lambda: (
            [page.get_by_label("Rotate").select_option(turn) for turn in (rng.choice(["90", "180"]), "0")]
            and settled(page)
        ),
        lambda: page.set_input_files("#model-file", model),
        lambda: if_there(page.get_by_role("button", name="Reverse")),
        lambda: if_there(page.get_by_role("button", name="Remove")),
        lambda: if_there(button(page, rng.choice(["Undo", "Redo"]))),
        lambda: [settled(page), page.reload()],
    ]
    with_a_line(page)
    for action in [*rng.sample(actions * 2, 2 * len(actions)), line]:
        action()
    settled(page)
    expect(page.locator("#counts-note")).to_have_text("Over all the frames.")
    expected = command_line(
        "count", CLIP, "--json", "--scene", scene := download(page, "Save scene", tmp_path)
    )
    assert "mine.safetensors" in scene.read_text() and sum(
        own["in"] + own["out"] for own in expected["lines"]
    )
    assert json.loads(download(page, "Counts", tmp_path).read_text()) == expected
    for row, own in zip(page.locator(".totals").all_inner_texts(), expected["lines"], strict=True):
        assert row.splitlines()[0].endswith("{in} in, {out} out".format_map(own))
