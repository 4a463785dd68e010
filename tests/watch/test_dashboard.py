import io
import re

import httpx
import numpy as np
from PIL import Image
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

import passerby
from passerby.video.scene_file import read_scene
from tests.app.browsing import MARKUP, shoot
from tests.app.conftest import browser  # noqa: F401
from tests.media.serving import wait_until
from tests.watch.conftest import SCENE, TOKEN, write_site


def test_all_but_the_health_check_needs_the_token_and_people_are_blurred(tmp_path, web, watch):
    name, areas = 'a"b\\', [{"name": "hall", "lines": [{"camera": 'a"b\\', "line": "gate"}]}]
    own = watch(
        write_site(tmp_path, {name: web.url}, dashboard={"port": 0, "token": "${T}"}, areas=areas), T=TOKEN
    )
    wait_until(lambda: own.states() == {name: "counting"} and "people_total{" in own.ask("/metrics").text)
    origin = own.link.partition("/?")[0]
    assert origin.startswith("http://127.0.0.1:") and TOKEN not in own.log
    with httpx.Client(base_url=origin, trust_env=False) as client:
        for path in (
            "/",
            "/metrics",
            "/api/status",
            "/api/picture",
            "/api/day",
            "/api/counts.csv",
            "/api/outages",
        ):
            assert client.get(path, params={"camera": name, "token": "wrong"}).status_code == 403
            assert client.get(
                path, params={"camera": name}, headers={"Authorization": f"Bearer {TOKEN}"}
            ).is_success
        assert client.put("/api/scene", params={"camera": name}, json={}).status_code == 403
        assert client.get("/health").json() == {"healthy": True}
    families = {each.name: each.samples for each in text_string_to_metric_families(own.ask("/metrics").text)}
    assert [(each.labels, each.value) for each in families["passerby_camera_up"]] == [({"camera": name}, 1)]
    picture = Image.open(io.BytesIO(own.ask("/api/picture", params={"camera": name}).content))
    assert picture.size == SCENE.size and not len(
        passerby.load().detect(np.asarray(picture), 65, threshold=0.9)
    )
    refused = own.ask("/api/scene", "PUT", {"camera": name}, json={"lines": []})
    assert "hall" in refused.json()["detail"] and read_scene(tmp_path / "0.toml") == SCENE


def test_a_first_line_is_drawn_counted_and_exported_on_a_phone(tmp_path, web, watch, browser):  # noqa: F811
    own = watch(
        write_site(tmp_path, {MARKUP: {"source": web.url, "scene": "new.toml"}}, dashboard={"port": 0})
    )
    page, faults = browser.new_page(viewport={"width": 375, "height": 740}), []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("dialog", lambda fault: faults.append(fault))
    page.goto(own.link)
    expect(page.locator("#cameras h2")).to_have_text(MARKUP)
    page.get_by_role("link", name="Edit shapes").click()
    page.get_by_role("button", name="Add line").click()
    view = page.locator("#views svg")
    for share in (0.05, 0.95):
        view.click(
            position={"x": view.bounding_box()["width"] / 2, "y": view.bounding_box()["height"] * share}
        )
    expect(page.locator("#shapes li")).to_have_count(1)
    assert abs(read_scene(tmp_path / "new.toml").lines[0].points[0][0] - 208) < 3
    shoot(page, "dashboard-editor")
    page.get_by_role("link", name="Done").click()
    expect(page.locator(".counts b")).to_have_text(re.compile("[1-9]"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text().count("line 1") >= 92
    assert page.evaluate("document.documentElement.scrollWidth") <= 375 and not faults
    shoot(page, "dashboard-phone")


def test_the_demo_has_two_cameras(watch, browser):  # noqa: F811
    own, page = watch("--demo"), browser.new_page(viewport={"width": 1200, "height": 800})
    page.goto(own.link)
    expect(page.locator("#media-name")).to_have_text("2 of 2 cameras counting")
    expect(page.locator(".counts b").first).to_have_text(re.compile("[1-9]"))
    expect(page.locator(".day rect")).not_to_have_count(0)
    shoot(page, "dashboard")
    assert own.stop() == 0
