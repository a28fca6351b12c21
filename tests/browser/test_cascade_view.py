import numpy as np
from playwright.sync_api import expect

from prlib.imaging import encode_png
from prlib.report.camera.probe_text import describe_verdict
from prlib.vision.explanation import explain
from prlib.vision.probes import FeatureProbe, WindowProbe, evaluate_window, measure_feature
from prlib.vision.sample import sample_photo
from tests.browser.harness import locate_control, reload_page, select_language, wait_for_script_idle
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.cascade_view import CascadeView


def test_steps_show_library_results_and_update_on_upload(page_factory):
    survivor_counts = explain(sample_photo()).survivor_counts
    page = page_factory("Camera")
    view = CascadeView(page)

    view.open()
    expect(page.get_by_text("here at 512×384 pixels")).to_be_visible()
    view.select_step("Pyramid")
    expect(page.get_by_text(f"{survivor_counts[0]:,} windows")).to_be_visible()
    view.select_step("Features")
    expect(page.get_by_text("Stage 1: features 1 to 6 of 6")).to_be_visible()
    view.select_next_stage()
    expect(page.get_by_text("Stage 2: features 1 to 12 of 18")).to_be_visible()
    view.select_step("Cascade")
    expect(page.get_by_text(f"After stage 2, {survivor_counts[2]:,} of")).to_be_visible()
    reload_page(page)
    expect(page.get_by_text(f"After stage 2, {survivor_counts[2]:,} of")).to_be_visible()
    view.select_step("Grouping")
    expect(page.get_by_text(f"pass every stage: {survivor_counts[-1]}.")).to_be_visible()

    CameraPage(page).upload_file("blank.png", encode_png(np.zeros((90, 120), np.uint8)))
    expect(page.get_by_text("pass every stage: 0.")).to_be_visible()
    view.select_step("Features")
    expect(page.get_by_text("No window of this image passes")).to_be_visible()


def test_step_selector_fits_narrow_screen_in_both_languages(page_factory):
    page = page_factory("Camera", viewport={"width": 390, "height": 844})
    CascadeView(page).open()
    expect(page.get_by_text("here at 512×384 pixels")).to_be_visible()

    for language in ("中文", "English"):
        select_language(page, language)
        panel = page.locator(".st-key-camera-explanation").bounding_box()
        buttons = locate_control(page, "detection.step").get_by_role("radio")
        expect(buttons).to_have_count(5)
        for button in buttons.all():
            box = button.bounding_box()
            assert panel["x"] <= box["x"] <= panel["x"] + panel["width"] - box["width"]


def get_centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def compute_feature_sums(image, feature):
    terms = measure_feature(image, feature)
    value = sum(term.rectangle.weight * term.total for term in terms)
    return [*(term.total for term in terms), value]


def test_feature_follows_mouse_and_keys_with_library_sums(page_factory):
    image = explain(sample_photo()).displayed_image
    page = page_factory("Camera", viewport={"width": 1280, "height": 720})
    view = CascadeView(page)
    view.open()
    view.select_step("Features")
    view.read_feature_sums()
    wait_for_script_idle(page)
    expect(page.locator(".st-key-camera-explanation table")).to_be_in_viewport(ratio=1)
    x, y, width, height = view.read_box()

    page.mouse.move(*get_centre(view.box))
    page.mouse.down()
    page.mouse.move(*get_centre(view.box) + 40, steps=3)
    dragged_box = view.read_box()
    assert (dragged_box[:2] > (x + 40, y + 40), dragged_box[2:]) == (True, (width, height))
    expected_sums = compute_feature_sums(image, FeatureProbe("edge_y", *dragged_box))
    assert view.read_feature_sums() == expected_sums  # Before the button is released.
    page.mouse.up()
    wait_for_script_idle(page)

    view.select_shape("Diagonal")
    expect(page.locator(".st-key-camera-explanation tr")).to_have_count(4)
    height = view.read_box()[3]
    view.box.press("Shift+ArrowDown")
    feature = FeatureProbe("diagonal", *view.read_box())
    assert feature.height > height
    assert view.read_feature_sums() == compute_feature_sums(image, feature)
    wait_for_script_idle(page)
    CameraPage(page).click_button("Show the code")
    expect(page.get_by_test_id("stCode")).to_contain_text(repr(feature))
    reload_page(page)
    assert view.read_feature_sums() == compute_feature_sums(image, feature)


def test_window_follows_touch_with_library_verdict(page_factory):
    explanation = explain(sample_photo())
    page = page_factory("Camera", viewport={"width": 390, "height": 844}, has_touch=True)
    view = CascadeView(page)
    view.open()
    view.select_step("Cascade")
    expect(view.verdict).to_contain_text("passes all 20 stages")
    wait_for_script_idle(page)
    touch_screen = page.context.new_cdp_session(page)

    for target, offset in [(view.box, 45), (page.locator(".handle-target"), -15)]:
        previous_box, start = view.read_box(), get_centre(target)
        for event_type, point in [("touchStart", start), ("touchMove", start + offset)]:
            touch_points = [{"x": point[0], "y": point[1]}]
            touch_screen.send(
                "Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points}
            )
        touch_screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        changed_name, previous_value = (
            ("x", previous_box[0]) if offset > 0 else ("width", previous_box[2])
        )
        expect(view.box).not_to_have_attribute(changed_name, str(previous_value))
        window = WindowProbe(*view.read_box()[:3])
        verdict = evaluate_window(explanation.cascade, explanation.searched_image, window, 1.1)
        assert verdict.passed_stage_count < 20
        expect(view.verdict).to_have_text(describe_verdict(verdict, "en"))
