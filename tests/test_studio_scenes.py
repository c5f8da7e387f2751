import tomllib

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from eyeline import Scene
from tests.studio import page, studio  # noqa: F401

CORNERS = [(200, 100), (620, 160), (600, 500), (160, 560)]
TYPED = """
[camera]
position_cm = [0, 150, 0]
mirrored = true
[[surface]]
name = "<b>till</b>"
kind = "Screen"
size_in = [20, 11.25]
center_m = [0, 1.2, 0]
roll_deg = 1.5
pixels = [1920, 1080]
desktop_px = [-1920, 0]
picture = "../elsewhere/till.png"
picture_corners_px = [[1, 1], [90, 2], [91, 50], [0, 52]]
[[surface.region]]
name = "menu"
box_px = [0, 0, 400, 1080]
[[surface.region]]
name = "logo"
polygon_mm = [[200, 10], [300.123, 10], [250, 100]]
"""


@pytest.fixture
def scenes(page, studio, home):
    (folder := home / "scenes").mkdir(exist_ok=True)
    (folder / "typed.toml").write_text(TYPED)
    page.set_viewport_size({"width": 1400, "height": 1000})
    page.goto(f"{studio}#scenes")
    return folder


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_screen(page, point):
    script = "(svg, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()); return [p.x, p.y] }"
    return page.locator(".scene-canvas").evaluate(script, [float(value) for value in point])


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=3)
    page.mouse.up()


def save(page, name=None):
    if name:
        page.get_by_role("textbox", name="Scene name").fill(name)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        press(page, "Save")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_what_is_drawn_on_a_photo_is_saved_in_the_surfaces_metres(page, scenes, tmp_path):
    # Stored on its side, as a phone does.
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (600, 800), "tan").save(tmp_path / "shelf.jpg", exif=exif)
    size_m = np.float32([1.02, 1.38])
    homography = cv2.getPerspectiveTransform(np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_m, np.float32(CORNERS))

    def in_photo(*point_m):
        return cv2.perspectiveTransform(np.float32([[point_m]]), homography)[0, 0]

    press(page, "Shelf")
    page.locator(".scene-editor input[type=file]").set_input_files(tmp_path / "shelf.jpg")
    expect(page.get_by_text("four corners")).to_be_visible()
    for index in (2, 0, 3, 1):
        page.mouse.click(*on_screen(page, CORNERS[index]))
    press(page, "Box")
    drag(page, in_photo(0.5, 0.6), in_photo(0.1, 0.2))
    page.keyboard.type("offers")
    drag(page, in_photo(0.3, 0.4), in_photo(0.4, 0.5))
    press(page, "Polygon")
    triangle = [(0.2, 0.9), (0.8, 1.0), (0.5, 1.3)]
    for point in [*triangle, triangle[0]]:
        page.mouse.click(*on_screen(page, in_photo(*point)))
    page.get_by_label("Size (cm): Width").fill("")
    page.get_by_label("Size (cm): Width").press_sequentially("204")
    save(page, "aisle 3")

    shelf = Scene.load(scenes / "aisle 3.toml").surface()
    assert np.allclose(shelf.picture_corners_px, CORNERS, atol=1.5) and shelf.size_m == (2.04, 1.38)
    assert shelf.regions[0].name == "offers" and shelf.regions[0].box_m == pytest.approx((0.4, 0.3, 1.2, 0.7), abs=0.02)
    assert np.allclose(shelf.regions[1].polygon_m, np.multiply(triangle, (2, 1)), atol=0.02)
    assert shelf.picture.parent == scenes and Image.open(shelf.picture).size == (800, 600)
    assert page.get_by_alt_text("three sides").evaluate("image => image.naturalWidth") > 300
    with page.expect_download() as download:
        press(page, "Download")
    assert tomllib.loads(download.value.path().read_text())["surface"][0]["picture"] == shelf.picture.name

    press(page, "All scenes")
    press(page, "Delete aisle 3")
    press(page, "Delete it")
    expect(page.get_by_text("aisle 3")).to_have_count(0)
    assert [path.name for path in scenes.iterdir()] == ["typed.toml"]


def test_a_dropped_photo_serves_two_surfaces(page, scenes):
    press(page, "Shelf")
    page.locator(".scene-canvas").evaluate("""async (svg) => {
        const canvas = new OffscreenCanvas(800, 600), dataTransfer = new DataTransfer();
        canvas.getContext("2d");
        dataTransfer.items.add(new File([await canvas.convertToBlob()], "aisle.png"));
        svg.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    expect(page.get_by_text("four corners")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Add a surface")
    page.locator(".scene-canvas").scroll_into_view_if_needed()
    for corner in CORNERS:
        page.mouse.click(*on_screen(page, corner))
    drag(page, CORNERS[0], (100, 80))
    page.get_by_label("Grid: Columns").fill("3")
    page.get_by_label("Grid: Rows").fill("2")
    save(page)
    first, second = Scene.load(scenes / "shelf.toml").surfaces
    assert first.picture == second.picture and first.picture_corners_px is None and second.grid == (3, 2)
    assert np.allclose(second.picture_corners_px, [(100, 80), *CORNERS[1:]], atol=2)


def test_a_typed_file_keeps_all_its_values(page, scenes):
    before = Scene.load(scenes / "typed.toml").record()
    press(page, "typed")
    press(page, "logo")
    expect(page.get_by_role("button", name="<b>till</b>")).to_be_visible()
    page.get_by_label("Camera angles (°): Tilt").fill("-7")
    save(page)
    before["camera"]["tilt_deg"] = -7
    assert Scene.load(scenes / "typed.toml").record() == before


def test_no_scene_is_replaced_unasked(page, scenes):
    press(page, "Laptop")
    page.get_by_role("textbox", name="Scene name").fill("typed")
    press(page, "Save")
    expect(page.get_by_text("already a scene named")).to_be_visible()
    press(page, "Cancel")
    assert (scenes / "typed.toml").read_text() == TYPED
    save(page, "mine")
    (scenes / "mine.toml").write_text(TYPED)
    press(page, "Save")
    expect(page.get_by_text("has changed on disk")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "PUT"):
        press(page, "Replace it")
    assert Scene.load(scenes / "mine.toml").surface().name == "screen"


def test_by_keyboard_alone(page, scenes):
    def tab_to(name):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent").startswith(name):
                return
        pytest.fail(f"Tab never reaches {name}")

    expect(page.get_by_role("button", name="Laptop")).to_be_visible()
    for name in ("Laptop", "Add a box", "Add a polygon"):
        tab_to(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("textbox", name="Scene name")).to_be_visible()
    tab_to("Region region 2")
    page.keyboard.press("Delete")
    tab_to("Region region 1")
    for _ in range(3):
        page.keyboard.press("Shift+ArrowRight")
    tab_to("Save")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    (region,) = Scene.load(scenes / "laptop.toml").surface().regions
    left, top, right, _ = region.box_m
    assert 0.1 < left < 0.12 and (top, right - left) == pytest.approx((0.3 * 0.174, 0.4 * 0.31), abs=0.001)


def test_mistakes_are_named_and_not_saved(page, scenes, tmp_path):
    problem = page.locator(".scene-side .scene-problem")
    press(page, "Shelf")
    press(page, "Add a box")
    page.get_by_label("Box (cm): Right").fill("500")
    expect(problem).to_contain_text("lies beyond the surface")
    press(page, "Save")
    press(page, "Undo")
    expect(problem).to_be_hidden()
    page.get_by_role("textbox", name="Scene name").fill("shop.v2")
    press(page, "Save")
    expect(problem).to_contain_text("letters and digits")
    (tmp_path / "notes.jpg").write_text("not a picture")
    page.locator(".scene-editor input[type=file]").set_input_files(tmp_path / "notes.jpg")
    expect(problem).to_contain_text("notes.jpg: is not a photo")
    assert [path.name for path in scenes.iterdir()] == ["typed.toml"]


def test_only_photos_in_the_folder_are_served(page, studio, scenes):
    for path in (scenes / "in.png", scenes.parent / "out.png"):
        Image.new("RGB", (8, 8)).save(path)
    pictures = ("in.png", "../out.png", str(scenes.parent / "out.png"))
    statuses = [page.request.get(f"{studio}api/scenes/photo", params={"picture": each}).status for each in pictures]
    assert statuses == [200, 404, 404]


def test_only_scenes_that_a_job_can_name_are_offered(studio, scenes, page):
    (scenes / "typed (copy).toml").write_text(TYPED)
    assert page.request.get(f"{studio}api/choices").json()["scenes"] == ["typed"]
