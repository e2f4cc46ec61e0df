import io
import pickle
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from mmdefect.data.images import encode_image, find_images, read_header, read_image, write_image
from mmdefect.errors import InputError


def noise(channels=3, dtype=np.uint8, top=256):
    return np.random.default_rng(0).integers(0, top, (48, 64, channels)).astype(dtype)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("name", "dtype", "top"),
    [
        ("a.png", np.uint8, 256),
        ("a.BMP", np.uint8, 256),
        ("a.tif", np.uint8, 256),
        ("划痕 é.png", np.uint16, 4096),
        ("a.tiff", np.uint16, 65536),
    ],
)
def test_every_level_is_kept(tmp_path, name, dtype, top, channels):
    image = noise(channels, dtype, top)
    write_image(tmp_path / name, image)

    for source in (tmp_path / name, (tmp_path / name).read_bytes()):
        np.testing.assert_array_equal(read_image(source), image, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp"])
def test_colour_is_in_rgb_order_and_grey_has_one_channel(tmp_path, name):
    Image.new("RGB", (20, 20), (200, 100, 10)).save(tmp_path / name)
    np.testing.assert_allclose(read_image(tmp_path / name)[5, 5], (200, 100, 10), atol=2)

    Image.fromarray(noise(1)[..., 0]).convert("RGB").save(tmp_path / name)
    assert read_image(tmp_path / name).shape == (48, 64, 1)


def test_one_coloured_pixel_keeps_the_colour():
    image = noise(1).repeat(3, axis=2)
    image[7, 7] = (255, 0, 0)
    assert read_image(encode_image(image, ".png")).shape[2] == 3


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_dropped(tmp_path, name, channels):
    image = noise(channels)
    Image.fromarray(image).save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), image[..., :-1])


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_to_pixels_and_size(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(noise()).save(tmp_path / name, exif=exif)
    with (tmp_path / name).open("rb") as stream:
        expected = np.asarray(ImageOps.exif_transpose(Image.open(stream)))

    np.testing.assert_allclose(read_image(tmp_path / name), expected.astype(int), atol=2)
    assert read_header(tmp_path / name).size_hw == expected.shape[:2]


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("extension", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("share", [0, 0.001, 0.02, 0.5, 0.98])
def test_a_truncated_file_is_an_error_that_names_it(tmp_path, extension, share):
    content = encode_image(noise(), extension)
    (tmp_path / f"cut{extension}").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError, match=f"cut{extension}") as caught:
        read_image(tmp_path / f"cut{extension}")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_jpeg_that_lost_its_middle_or_is_half_written_is_an_error():
    content = encode_image(noise(), ".jpg")
    half = len(content) // 2
    for damaged in (content[:half] + content[-2:], content[:half] + bytes(half)):
        with pytest.raises(InputError, match="truncated or damaged"):
            read_image(damaged)


def test_a_jpeg_with_a_cameras_padding_is_read():
    content = encode_image(noise(), ".jpg")
    for padded in (content + bytes(100), content[:-2] + bytes(20) + content[-2:]):
        np.testing.assert_array_equal(read_image(padded), read_image(content))


def test_float_pixels_and_several_pages_are_refused(tmp_path):
    Image.fromarray(np.zeros((8, 8), np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="float32"):
        read_image(tmp_path / "a.tif")

    page = Image.new("L", (8, 8))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    with pytest.raises(InputError, match="several pages"):
        read_image(tmp_path / "a.tif")


def png_claiming(width, height):
    stream = io.BytesIO()
    Image.new("L", (1, 1)).save(stream, "png")
    chunk = b"IHDR" + struct.pack(">II", width, height) + stream.getvalue()[24:29]
    return stream.getvalue()[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + stream.getvalue()[33:]


def test_the_pixel_limit_lies_above_line_scan_images_and_is_read_from_the_header(tmp_path):
    (tmp_path / "scan.png").write_bytes(png_claiming(16384, 32768))
    assert read_header(tmp_path / "scan.png").size_hw == (32768, 16384)
    with pytest.raises(InputError, match="over the limit"):
        read_image(png_claiming(60000, 60000))


def test_images_are_found_in_order_without_litter_or_loops(tmp_path):
    for name in ("b/2.PNG", "a.jpg", "._a.jpg", "__MACOSX/c.jpg", ".cache/d.jpg", "Thumbs.db", "b/n.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b/loop").symlink_to(tmp_path)
    (tmp_path / "none").mkdir()

    assert find_images([tmp_path, tmp_path / "a.jpg"]) == [tmp_path / "a.jpg", tmp_path / "b/2.PNG"]
    with pytest.raises(InputError, match="no such file"):
        find_images([tmp_path / "missing"])
    with pytest.raises(InputError, match="holds no"):
        find_images([tmp_path / "none"])
