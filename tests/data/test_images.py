import io

import numpy as np
import pytest
from PIL import Image

from diagramnet.data import images
from diagramnet.data.images import find_images, image_size, load_image
from diagramnet.runtime.errors import UserError

GREY = np.kron(np.uint8([[0, 128, 255], [255, 255, 255]]), np.ones((16, 16), np.uint8))
RGB = np.dstack([GREY] * 3)


def encoded(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def assert_shows(image, expected):
    assert image.mode == "RGB"
    np.testing.assert_allclose(np.asarray(image, float), np.dstack([expected] * 3), atol=2)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *[(mode, "PNG") for mode in ("L", "LA", "P", "RGB", "RGBA")],
        *[(mode, "TIFF") for mode in ("CMYK", "F", "I", "LAB")],
        *[("RGB", kind) for kind in ("BMP", "WEBP", "PPM", "JPEG2000")],
        ("CMYK", "JPEG"),
        ("P", "GIF"),
    ],
)
def test_pixel_formats_by_content(tmp_path, mode, kind):
    path = tmp_path / "框图 [$1].jpg"
    path.write_bytes(
        encoded(Image.fromarray(RGB if mode == "LAB" else GREY).convert(mode), kind, lossless=True)
    )
    assert_shows(load_image(path), GREY)
    assert image_size(path) == (48, 32)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    assert_shows(load_image(encoded(Image.fromarray(GREY.astype(np.uint16) * 257), kind)), GREY)


def test_one_bit():
    assert_shows(load_image(encoded(Image.fromarray(GREY > 0), "PNG")), (GREY > 0) * 255)


@pytest.mark.parametrize(
    "pixels",
    [GREY, GREY[..., None], RGB, RGB / 255, RGB.astype(np.float32), RGB.astype(int), RGB * np.uint16(257)],
    ids=lambda pixels: f"{pixels.dtype}{pixels.shape}",
)
def test_arrays(pixels):
    before = pixels.copy()
    assert_shows(load_image(pixels), GREY)
    assert (pixels == before).all()


def test_transparency_becomes_white():
    assert_shows(load_image(np.dstack([0 * RGB, 255 - GREY])), GREY)
    for image in (Image.fromarray(GREY).convert("P"), Image.fromarray(GREY * np.uint16(257))):
        assert_shows(load_image(encoded(image, "PNG", transparency=0)), np.where(GREY, GREY, 255))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_applied_once(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encoded(Image.fromarray(np.rot90(GREY)), kind, exif=exif, lossless=True)
    assert_shows(load_image(load_image(content)), GREY)
    assert_shows(load_image(Image.open(io.BytesIO(content))), GREY)
    assert image_size(content) == (48, 32)


@pytest.mark.parametrize(
    "content", [b"", b"<svg/>", encoded(Image.effect_noise((99, 99), 50), "PNG")[:999]], ids=len
)
def test_unreadable_files_are_named(tmp_path, content):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(UserError, match=r"bad\.png: not a readable image"):
        load_image(tmp_path / "bad.png")


@pytest.mark.parametrize("pixels", [np.zeros((3, 20, 20)), np.zeros(5), np.zeros((0, 4)), np.array([["a"]])])
def test_arrays_that_are_no_pictures(pixels):
    with pytest.raises(UserError, match="array"):
        load_image(pixels)


@pytest.mark.parametrize("side", [9_000, 12_000, 50_000])
def test_too_many_pixels_are_refused_from_the_header(side, recwarn):
    with pytest.raises(UserError, match="over the limit of 80,000,000 pixels"):
        load_image(f"P5 {side} {side} 255 ".encode())
    assert not recwarn


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(UserError, match=r"a\.png: No such file"):
        load_image(tmp_path / "a.png")
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate(2 * images.MAX_IMAGE_BYTES)
    with pytest.raises(UserError, match="over the limit of 300 MB"):
        load_image(tmp_path / "a.png")


def test_finding_images(tmp_path):
    for name in ["a.PNG", "b.Jpeg", "sub/c.tif", ".DS_Store", "._a.PNG", ".cache/d.png", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in find_images(tmp_path)] == ["a.PNG", "b.Jpeg", "c.tif"]
    assert len(find_images(tmp_path, recursive=False)) == 2
