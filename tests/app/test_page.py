"""The whole journey in a real browser. Set PASSERBY_SCREENSHOTS to a folder to keep pictures of it."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import passerby
from passerby.boxes import iou
from passerby.media.video import read_video
from passerby.sample import CLIP
from tests.app.browsing import (
    MARKUP,
    at_frame,
    boxes_on_screen,
    button,
    click_at,
    done,
    download,
    go_to,
    shoot,
)
from tests.app.running import command_line
from tests.media.making import make_video


def test_the_whole_journey(page, app, tmp_path):
    expect(page.get_by_text("Drop a photo or a video here")).to_be_visible()
    shoot(page, "empty")
    button(page, "Try the sample").click()
    expect(page.locator(".people g").first).to_be_visible()
    page.wait_for_function("() => document.getElementById('views').dataset.position > 3")
    done(page)
    go_to(page, 20)
    button(page, "Next frame").click()
    at_frame(page, 21)

    button(page, "Add line").click()
    click_at(page, (470, 190), (560, 420))
    expect(page.locator("#shapes li")).to_have_count(1)
    button(page, "Add zone").click()
    click_at(page, (90, 200), (330, 200), (380, 330), (60, 330), (90, 200))
    expect(page.locator("#shapes li")).to_have_count(2)
    button(page, "Ignore area").click()
    click_at(page, (620, 20), (750, 20), (750, 110), (620, 110))
    button(page, "Finish").click()
    expect(page.locator("#shapes li")).to_have_count(3)
    expect(page.locator("#counts-note")).to_have_text("Over all the frames.")
    expected = command_line("count", CLIP, "--json", "--scene", download(page, "Save scene", tmp_path))
    assert expected["lines"][0]["in"] > 0 and expected["zones"][0]["visits"] > 0
    expect(page.locator(".totals").first).to_have_text("{in} in, {out} out".format_map(expected["lines"][0]))
    assert json.loads(download(page, "Counts", tmp_path).read_text()) == expected
    assert len(download(page, "Detections, JSONL", tmp_path).read_text().splitlines()) == 50
    assert len(list(read_video(download(page, "Annotated video", tmp_path)))) == 50

    go_to(page, 12)
    chosen = boxes_on_screen(page, [768, 576])[[0]]
    page.locator(".people g").first.click()
    expect(page.locator("#why-reason")).to_contain_text("This looks like a person")
    expect(page.locator("#why-stages tr")).to_be_hidden()
    expect(page.locator("#why-technical")).to_contain_text("Found with confidence")
    shoot(page, "journey")
    button(page, "Not a person").click()
    expect(page.locator("#marks li")).to_have_count(1)
    button(page, "Adapt to this camera").click()
    expect(page.locator("#chore-text")).to_have_text("Training the network", timeout=120_000)
    page.locator("#chore-cancel").click()
    expect(page.locator("#chore")).to_be_hidden()
    expect(page.locator(".view figcaption")).not_to_contain_text("adapted here")
    page.locator("#fine-tune").uncheck()
    button(page, "Adapt to this camera").click()
    expect(page.locator(".view figcaption")).to_contain_text("adapted here")
    expect(page.locator("#adapt-text")).to_contain_text("model-labelled")
    adapted = passerby.load(download(page, "Adapted model", tmp_path))
    pixels = list(read_video(CLIP))[12].pixels
    assert (
        iou(adapted.detect(pixels).xyxy, chosen).max()
        < 0.5
        < iou(adapted.unadapted.detect(pixels).xyxy, chosen).max()
    )
    assert Image.open(download(page, "Contact sheet", tmp_path)).format == "PNG"

    button(page, "Adapt to this camera").click()
    expect(page.locator("#chore")).to_be_visible()
    expect(page.locator("#chore")).to_be_hidden()
    again = passerby.load(download(page, "Adapted model", tmp_path))
    assert iou(again.detect(pixels).xyxy, chosen).max() < 0.5

    page.get_by_label("Compare with").select_option("channels")
    page.get_by_label("Foreground mask").check()
    page.get_by_label("Scanned regions").check()
    expect(page.locator(".view figcaption").last).to_contain_text("Right: channels")
    expect(page.locator(".totals").first).to_contain_text("channels:")
    expect(page.locator(".scanned rect").nth(4)).to_be_attached()
    done(page)
    shoot(page, "compared")
    page.get_by_label("Threshold").fill("1")
    expect(page.locator(".people g")).to_have_count(0)
    page.reload()
    expect(page.locator("#shapes li")).to_have_count(3)
    page.set_input_files("#file", CLIP)
    expect(page.locator("#notice")).to_contain_text("learned the footage before")
    expect(page.locator("[name=model]")).to_have_value("default")


def test_boxes_stay_on_a_rotated_videos_people_at_any_width(page, clip_frames, detector, tmp_path):
    upright = clip_frames[0][:, 330:730]
    video = make_video(tmp_path / "phone.mp4", [np.rot90(upright)] * 3, rotation=-90)
    page.set_input_files("#file", video)
    done(page)
    go_to(page, 2)
    people = detector.detect(upright, threshold=0.98).xyxy
    assert len(people) >= 2
    for width, height in ((1366, 860), (900, 500), (375, 740)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(
            "() => new Promise((go) => requestAnimationFrame(() => setTimeout(go, 50, 1)))"
        )
        assert iou(people, boxes_on_screen(page, [400, 576])).max(axis=1).min() > 0.7
        picture = page.locator(".frame canvas").bounding_box()
        assert picture["width"] / picture["height"] == pytest.approx(400 / 576, rel=0.01)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_bad_files_odd_names_and_a_photo_on_a_phone(page, street, detector, clip_frames, tmp_path):
    page.set_viewport_size({"width": 375, "height": 740})
    page.set_input_files(
        "#file", {"name": f"{MARKUP}.mp4", "mimeType": "video/mp4", "buffer": b"rubbish" * 99}
    )
    expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP}.mp4: not a video")
    shoot(page, "phone-error")

    content = make_video(tmp_path / "old.avi", clip_frames, codec="msmpeg4").read_bytes()
    dropped = page.evaluate_handle(
        "([name, bytes]) => { const data = new DataTransfer();"
        "data.items.add(new File([new Uint8Array(bytes)], name)); return data; }",
        [f"{MARKUP}.avi", list(content)],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    done(page)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#media-name")).to_contain_text(MARKUP)
    button(page, "Add line").click()
    click_at(page, (470, 190), (560, 420))
    page.get_by_label("Name of line 1").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".shapes text").first).to_have_text(MARKUP)
    page.get_by_label("Points of line 1").fill("5,5 5,5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("two different points")
    expect(page.get_by_label("Points of line 1")).not_to_have_value("5,5 5,5")
    button(page, "Dismiss the message").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    shoot(page, "phone")

    Image.fromarray(street).save(tmp_path / "street.png")
    page.set_input_files("#file", tmp_path / "street.png")
    expect(page.locator("#progress-text")).to_contain_text("Done in")
    expect(page.locator(".people g")).to_have_count(len(detector.detect(street)))
    expect(button(page, "Add line")).to_be_hidden()
    assert Image.open(download(page, "Annotated photo", tmp_path)).size == (768, 576)


def test_by_keyboard_alone(page):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    expect(button(page, "Try the sample")).to_be_visible()
    tab_to("#sample")
    page.keyboard.press("Enter")
    done(page)
    expect(page.locator("#play")).to_be_focused()
    tab_to("[data-draw=lines]")
    page.keyboard.press("Enter")
    for key in ("Space", "ArrowDown", "ArrowDown", "Shift+ArrowLeft", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_label("Points of line 1")).to_have_value("384,288 383,326")
    tab_to("#seek")
    page.keyboard.press("Home")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+ArrowRight")
    at_frame(page, 10)
    tab_to(".people g")
    page.keyboard.press("Enter")
    expect(page.locator("#why-reason")).to_contain_text("This looks like a person")


def test_cancelling_and_an_app_that_has_stopped(page, app):
    app.ask("PATCH", "choices", json={"model": "cascade-rvfl", "motion": "off", "min_height": 50})
    button(page, "Try the sample").click()
    expect(page.locator(".people g").first).to_be_visible()
    page.locator("#cancel").click()
    expect(page.locator("#progress-text")).to_contain_text("Stopped after")
    page.get_by_label("Shortest person").fill("400")
    page.keyboard.press("Enter")
    expect(page.locator("#progress-text")).to_contain_text("Done: 50 frames")
    app.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
