"""The face upload dialog. One test uses the real ORL, Yale B and PIE files."""

import numpy as np
from playwright.sync_api import expect

from prlib.vision.sample import sample_photo
from tests.browser.harness import reload_page
from tests.browser.pages.face_dataset import FaceUploadDialog, upload_faces
from tests.browser.pages.faces_page import FacesPage
from tests.browser.pages.uploader import Uploader, make_file_payload
from tests.support.file_builders import (
    build_npy,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
)

ORL_SUMMARY = "40 people, 400 images of 92×112"
EXPECTED_PREVIEW_TEXTS = {
    "faces/orl.zip": [ORL_SUMMARY, "10 per person"],
    "faces/YaleB_32x32.mat": ["38 people, 2414 images of 32×32"],
    "faces/warpPIE10P.mat": ["10 people, 210 images of 44×55"],
    "face_files/macos_zip.zip": [ORL_SUMMARY, "system files"],
    "face_files/newline_damaged.zip": [ORL_SUMMARY, "newline bytes (10)"],
    "face_files/folders_jpg.zip": [ORL_SUMMARY],
    "face_files/kaggle_flat_jpg.zip": ["41 people, 410 images of 70×80"],
    "face_files/folders_pgm_plus_jpg.rar": [ORL_SUMMARY, "duplicates"],
    "face_files/ORL.mat": ["40 people, 400 images of 32×32"],
    "face_files/ORL_32x32.mat": ["40 people, 400 images of 32×32"],
    "face_files/truncated.npz": ["is truncated"],
}
PREVIEW_ROW_COUNT = 5


def get_dataset_selector(page):
    return page.locator(".st-key-dataset-selector")


def test_real_face_files_are_previewed_without_being_selected(page_factory, data_directory):
    page = page_factory("Faces")
    dialog = FaceUploadDialog(page)
    for relative_path, expected_texts in EXPECTED_PREVIEW_TEXTS.items():
        path = data_directory / relative_path
        dialog.upload(path)
        for text in (path.name, *expected_texts):
            expect(dialog.element).to_contain_text(text)
        expected_row_count = 0 if path.name == "truncated.npz" else PREVIEW_ROW_COUNT
        expect(dialog.element.locator("img")).to_have_count(expected_row_count)
    expect(get_dataset_selector(page)).to_contain_text("synthetic, not real people")


def test_failed_upload_keeps_the_data_set_and_other_sessions_are_unaffected(page_factory):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    upload_faces(page, make_file_payload("faces.zip", build_zip(make_image_files())))
    expected_accuracies = faces_page.get_accuracies()
    assert expected_accuracies

    dialog = FaceUploadDialog(page)
    dialog.upload(make_file_payload("essay.txt", b"Dear reader"))
    expect(dialog.element).to_contain_text("“essay.txt” contains no face set")
    page.keyboard.press("Escape")
    expect(dialog.element).to_have_count(0)
    expect(get_dataset_selector(page)).to_contain_text("4 people, 12 images")
    assert faces_page.get_accuracies() == expected_accuracies
    expect(get_dataset_selector(page_factory("Faces"))).to_contain_text("Practice faces")


def test_directory_names_are_not_interpreted_as_markdown(page_factory, tmp_path):
    person_names = ["$x$ [a](b)", "`code`", "_张三_", "&lt;b&gt;"]
    for relative_path, content in make_image_files("{person}/{image}.pgm").items():
        person_number, file_name = relative_path.split("/")
        path = tmp_path / "人脸" / person_names[int(person_number) - 1] / file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    page = page_factory("Faces")
    dialog = FaceUploadDialog(page)
    dialog.upload(tmp_path / "人脸", uploader="directory")
    for name in person_names:
        expect(dialog.element).to_contain_text(f"{name} (3)")
    dialog.confirm()
    expect(get_dataset_selector(page)).to_contain_text("人脸")
    get_dataset_selector(page).get_by_role("button", name="Details").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text(f"{person_names[0]} (3)")


def test_load_options_apply_to_an_unlabelled_array_and_reset_for_the_next_upload(page_factory):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    dialog = FaceUploadDialog(page)
    dialog.upload(make_file_payload("rows.npy", build_npy(make_face_images().reshape(12, -1))))
    expect(dialog.element).to_contain_text("These 12 images have no labels")
    expect(dialog.element.get_by_role("button", name="Use these faces")).to_be_disabled()

    images_per_person = dialog.element.get_by_role("spinbutton", name="Images per person")
    images_per_person.fill("5")
    images_per_person.press("Enter")
    expect(dialog.element).to_contain_text("must divide the 12 images evenly")
    images_per_person.fill("3")
    images_per_person.press("Enter")
    expect(dialog.element).to_contain_text("4 people, 12 images of 92×112")
    faces_page.select_option("upload.shape", "64×161")
    expect(dialog.element).to_contain_text("12 images of 64×161")
    faces_page.click_option("upload.rotation", "90°")
    expect(dialog.element).to_contain_text("12 images of 161×64")

    image_files = make_image_files("{image}_{person}.pgm")
    dialog.upload([make_file_payload(name, content) for name, content in image_files.items()])
    expect(dialog.candidates).to_have_count(2)
    expect(dialog.element.locator("img")).to_have_count(6)
    dialog.candidates.filter(has_text="3 people").click()
    expect(dialog.element).to_contain_text("3 people, 12 images of 92×112")
    faces_page.select_option("upload.person_field", "2. 4")
    expect(dialog.element).to_contain_text("4 people")
    dialog.confirm()
    expect(get_dataset_selector(page)).to_contain_text("4 people, 12 images of 92×112")


def test_crop_option_crops_faces_and_skips_images_without_one(page_factory):
    photo = sample_photo()
    images = {"a/1.jpg": photo, "b/1.jpg": photo[:, ::-1], "b/wall.jpg": np.full_like(photo, 90)}
    archive = build_zip({name: encode_image(image, "JPEG") for name, image in images.items()})
    dialog = FaceUploadDialog(page_factory("Faces"))
    dialog.upload(make_file_payload("photos.zip", archive))
    dialog.element.get_by_text("Crop to the face").click()
    expect(dialog.element).to_contain_text("2 people, 2 images of 92×112")
    expect(dialog.element).to_contain_text("no face was detected (1): b/wall.jpg")


def test_upload_survives_closing_the_dialog_and_reloads_and_can_be_undone(page_factory, network):
    page = page_factory("Faces", base_url=network.url)
    dialog = FaceUploadDialog(page)
    dialog.open()
    archive = build_zip(make_image_files("{image}_{person}.pgm"))
    with network.hold_uploads():
        Uploader(page, "upload.files").select_files(make_file_payload("class.zip", archive))
        page.keyboard.press("Escape")
        expect(dialog.element).to_have_count(0)
    expect(dialog.candidates).to_have_count(2)

    reload_page(page)
    dialog.candidates.filter(has_text="4 people").click()
    dialog.confirm()
    reload_page(page)
    selector = get_dataset_selector(page)
    expect(selector).to_contain_text("class.zip")

    selector.get_by_role("button", name="Practice faces").click()
    expect(selector).to_contain_text("synthetic, not real people")
    selector.get_by_role("button", name="Undo").click()
    expect(selector).to_contain_text("4 people, 12 images")
