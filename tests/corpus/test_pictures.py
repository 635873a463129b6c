import csv
import io

import numpy as np
import pytest
from PIL import Image

from helpers import encoded, pennant
from stillweb.corpus import StillwebError
from stillweb.corpus.pictures import decode


def test_real_files_read_as_a_person_sees_them(data):
    folder = data / "formats/images"
    rows = list(csv.DictReader(io.StringIO((folder / "expected.tsv").read_text("utf-8")), delimiter="\t"))
    assert len(rows) > 20
    for row in rows:
        picture = decode((folder / row["file"]).read_bytes())
        assert (picture.mode, picture.size) == ("RGB", (int(row["width"]), int(row["height"]))), row["file"]
        if row["mean_rgb_on_white"].startswith("range"):
            assert np.ptp(np.asarray(picture)) > 200, row["file"]
        else:
            expected = [int(value) for value in row["mean_rgb_on_white"].split(",")]
            assert np.asarray(picture).mean(axis=(0, 1)) == pytest.approx(expected, abs=2), row["file"]


def test_all_eight_orientations_come_out_upright(data):
    files = sorted((data / "formats/exif-orientation").glob("*.jpg"))
    small = [np.asarray(decode(file.read_bytes()).resize((18, 12)), float) for file in files]
    assert len(small) == 8
    assert max(np.abs(each - small[0]).mean() for each in small) < 5


@pytest.mark.parametrize(
    ("original", "cause"),
    [
        (b"", "not a picture"),
        (b"%!PS-Adobe-3.0", "not a picture"),
        (encoded(pennant("red"))[:80], "damaged"),
        (b"P6\n9500 9500\n255\n", "pixels"),
        (b"P6\n99999 99999\n255\n", "pixels"),
    ],
    ids=range(5),
)
def test_bad_pictures_name_their_cause(original, cause):
    with pytest.raises(StillwebError, match=cause):
        decode(original)


def test_a_flat_sixteen_bit_picture_keeps_its_shade():
    assert decode(encoded(Image.fromarray(np.full((2, 2), 32896, np.uint16)))).getpixel((0, 0)) == (128,) * 3
