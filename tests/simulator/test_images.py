import numpy as np
import pytest
from PIL import Image

from helpers import SITE, encoded, pennant, python, web_of, write
from stillweb.agents import scripted_model
from stillweb.corpus import NotFound, StillwebError
from stillweb.simulator import Web
from stillweb.simulator.images.centring import IDENTICAL, CentredVectors, write_centring
from stillweb.simulator.vectors import index as vectors

HERON = SITE + "pictures/1.bmp"


def test_a_hit_names_its_page_and_caption(harbour):
    hit = harbour.search_images("Heron pennant")[0]
    assert (hit.id, hit.image_url, hit.page_url) == ("pictures/1.bmp", HERON, SITE + "heron.html")
    assert hit.title == hit.caption == "Pennant of the Heron"
    assert harbour.image(hit.image) == pennant("green")
    assert harbour.reverse_search(pennant("green", (300, 170)))[0].image == hit.image
    assert len(harbour.search_images("pennant -Heron")) == 3
    assert harbour.search_images("pennant site:wiki.test") == harbour.search_images("") == []


def test_boxes_follow_the_exif_orientation(harbour):
    upright = Image.new("RGB", (120, 320), "blue")
    upright.paste("red", (60, 0, 120, 96))
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = encoded(upright.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    crop = harbour.image(harbour.crop(stored, (500, 0, 1000, 300), "thousandths"))
    assert crop.size == (60, 96)
    assert np.asarray(crop).mean(axis=(0, 1)) == pytest.approx((255, 0, 0), abs=15)


@pytest.mark.parametrize(
    ("box", "units", "size"),
    [
        ((500, 0, 1000, 500), "thousandths", (1000, 500)),
        ((500, 0, 1000, 500), "pixels", (500, 500)),
        ((0.5, 0, 1, 0.5), "fraction", (1000, 500)),
        ((1000, 500, 500, 0), "pixels", (500, 500)),
        ((-50, 900, 10**400, 5000), "pixels", (2000, 100)),
        (np.array([0, 0, 10.5, 10.4], np.float32), "pixels", (11, 10)),
    ],
)
def test_box_units_are_declared_and_corners_mended(harbour, box, units, size):
    assert harbour.image(harbour.crop(Image.new("RGB", (2000, 1000)), box, units)).size == size


@pytest.mark.parametrize(
    "box", [(5, 5, 5, 9), (900, 900, 950, 950), (0, 0, 9), (0, 0, float("nan"), 9), "1234", None]
)
def test_a_bad_box_is_a_users_error(harbour, box):
    with pytest.raises(StillwebError, match="box"):
        harbour.crop(HERON, box)


def test_no_model_is_sent_a_sliver(harbour):
    sliver = harbour.crop(Image.new("RGB", (1000, 600), "red"), (0, 0, 1000, 2))
    model = scripted_model(["ok"])
    model.ask("?", [harbour.image(sliver), Image.new("RGB", (1, 9000))])
    assert [max(each.size) <= 200 * min(each.size) for each in model._backend.requests[0].images] == [
        True,
        True,
    ]
    assert harbour.reverse_search(sliver)[0].id == "pictures/0.bmp"


def test_odd_colour_modes_are_not_flat_and_find_themselves(tmp_path):
    logo = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    logo.paste((0, 0, 0, 255), (16, 16, 48, 48))
    files = {
        "logo.png": encoded(logo),
        "cmyk.jpg": encoded(pennant("red").convert("CMYK"), "JPEG"),
        "ramp.png": encoded(Image.fromarray(np.tile(np.arange(64, dtype=np.uint16) * 1024, (64, 1)))),
    }
    web = web_of(
        tmp_path,
        files=files
        | {
            "black.png": encoded(Image.new("RGB", (9, 9))),
            "white.png": encoded(Image.new("RGB", (9, 9), "white")),
        },
    )
    for name, original in files.items():
        assert np.asarray(web.image(original)).std() > 40
        assert web.reverse_search(original)[0].id == name
    assert web.image(files["logo.png"]).getpixel((0, 0)) == (255, 255, 255)
    assert web.image(files["cmyk.jpg"]).getpixel((40, 2)) == pytest.approx((200, 30, 30), abs=8)
    assert web.image(files["ramp.png"]).getpixel((32, 0)) == (128, 128, 128)


def test_one_crop_gives_the_same_hits_however_it_is_named(harbour, tmp_path):
    crop = harbour.crop(HERON, (4, 2, 40, 30))
    original = encoded(harbour.image(crop))
    ways = [
        original,
        harbour.image_url(crop),
        write(tmp_path / "red pennant.jpg", original),
        harbour.upload(original),
    ]
    assert [harbour.reverse_search(way) for way in ways] == [harbour.reverse_search(crop)] * 4
    assert harbour.reverse_search(crop)[0].image_url == HERON


def test_any_process_resolves_a_crop_of_a_crop_of_an_upload(harbour, harbour_folder):
    inner = harbour.crop(harbour.crop(pennant("red", (90, 60)), (10, 10, 80, 50)), (5, 5, 25, 15))
    assert inner.endswith("@15,15,35,25")
    code = "import sys; from stillweb.simulator import Web\n"
    code += "print(Web.open(sys.argv[1]).image(sys.argv[2]).tobytes().hex())"
    assert (
        python(code, harbour_folder, inner) == pennant("red", (90, 60)).crop((15, 15, 35, 25)).tobytes().hex()
    )


def test_a_string_never_names_a_file(harbour, tmp_path):
    path = write(tmp_path / "a.png", encoded(pennant("red")))
    for name in (str(path), path.as_uri(), "img_" + "0" * 20, harbour.upload(HERON) + "@0,0,999,9"):
        with pytest.raises(NotFound):
            harbour.reverse_search(name)


def test_a_picture_with_two_urls_is_one_hit_and_regions_find_a_detail(tmp_path):
    scene = Image.new("RGB", (400, 400), "black")
    scene.paste(pennant("green", (200, 200)), (200, 200))
    files = {"scene.png": encoded(scene), "z-copy.png": encoded(scene), "decoy.png": encoded(pennant("blue"))}
    detail = pennant("green", (190, 190))
    assert [hit.id for hit in web_of(tmp_path, files=files).reverse_search(detail)] == [
        "decoy.png",
        "scene.png",
    ]
    assert web_of(tmp_path, files=files, regions=True).reverse_search(detail)[0].id == "scene.png"


def test_there_is_no_silent_fallback_to_the_basic_ranker(harbour_folder):
    with pytest.raises(StillwebError, match="image_ranker"):
        Web.open(harbour_folder).reverse_search(HERON)


@pytest.mark.parametrize("count", [1, 40])
def test_centred_scores_equal_a_cosine_in_floats(tmp_path, count):
    rows = np.random.default_rng(0).integers(-20, 40, (2 * count + 1, 64)).astype(np.int8)
    query, whole, regions = rows[0], rows[1 : count + 1], rows[count + 1 :]
    for part, stored in (("whole", whole), ("regions", regions)):
        vectors.write_vectors(tmp_path / part, range(count), stored)
    plain = vectors.PictureVectors.open(tmp_path, count)
    write_centring(tmp_path, plain)
    index, centre = CentredVectors(tmp_path, plain), np.round(whole.astype(float).sum(axis=0) / (count + 10))
    unit = (rows - centre) / np.linalg.norm(rows - centre, axis=1, keepdims=True)
    expected = (1 + (unit[1:] @ unit[0]).reshape(2, count).max(axis=0)) / 2
    assert index.similarity(query) / IDENTICAL == pytest.approx(expected, abs=1e-4)
    assert index.similarity(whole[-1])[-1] == IDENTICAL
