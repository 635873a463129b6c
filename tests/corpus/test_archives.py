import gzip
import io
import sys
import tarfile
import time
import zipfile

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import encoded, offline, pennant, unused, warc_record, write
from stillweb.corpus import NotFound, StillwebError
from stillweb.simulator import Web, build

PAGE = b"<title>Quay</title><p>The quay was rebuilt.<img src='/old.png' alt='Red one'>"
RED = encoded(pennant("red"))


def built(folder, *files, name="input"):
    sources = [write(folder / f"{number}/{name}", content) for number, content in enumerate(files)]
    out = unused(folder / "out")
    report = build(sources, out, image_encoder="none")
    return Web.open(out, image_ranker="basic"), [each.reason for each in report.skipped]


def moved(url, target, **more):
    return warc_record(url, b"", status=301, headers=f"Location: {target}", **more)


def test_redirects_give_the_page_and_a_loop_an_error(tmp_path):
    records = [
        moved("http://example.test/", "//www.example.test/"),
        warc_record("http://www.example.test/", PAGE),
        moved("http://www.example.test/old.png", "new.png"),
        warc_record("http://www.example.test/new.png", RED, content_type="image/png"),
        moved("http://a.test/1", "/2"),
        moved("http://a.test/2", "/1"),
        moved("http://a.test/3", "http://gone.test/"),
    ]
    web, skipped = built(tmp_path, b"".join(records))
    assert web.read("example.test/") == web.read("http://www.example.test/") and skipped == []
    assert web.read("example.test").images[0].caption == "Red one" and web.image(
        "http://www.example.test/old.png"
    ) == pennant("red")
    for url, cause in (("http://a.test/1", "in a loop"), ("http://a.test/3", "to http://gone.test/, which")):
        with pytest.raises(NotFound, match=f"redirects {cause}"):
            web.read(url)
    assert built(tmp_path, *records[::-1])[0].id == web.id != built(tmp_path, *records[1:])[0].id


def test_urls_that_differ_only_in_the_case_of_an_escape_are_one_page(tmp_path):
    tags = ("%E4%EE", "%e4%ee", "%E4%EF")
    web, _ = built(
        tmp_path, *(warc_record(f"http://a.test/?tag={tag}", b"<p>" + tag.upper().encode()) for tag in tags)
    )
    assert len(web._snapshot.corpus.pages) == 2
    assert [web.read(f"http://a.test/?tag={tag}").text for tag in tags] == [tag.upper() for tag in tags]


@pytest.mark.parametrize(
    ("url", "body", "headers"),
    [
        (
            "http://a.test/",
            b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (PAGE[:5], len(PAGE) - 5, PAGE[5:]),
            "Transfer-Encoding: chunked",
        ),
        ("http://a.test/", PAGE, "Transfer-Encoding: chunked"),
        ("http://a.test/", gzip.compress(PAGE), "Content-Encoding: gzip"),
        ("http://a.test/", brotli.compress(PAGE), "content-encoding: BR"),
        ("http://a.test/", PAGE, "Content-Encoding: br"),
        ("<http://a.test/>", PAGE, ""),
    ],
    ids=range(6),
)
def test_bodies_however_they_were_sent(tmp_path, url, body, headers):
    clean = built(tmp_path, warc_record("http://a.test/", PAGE))[0]
    assert built(tmp_path, gzip.compress(warc_record(url, body, headers=headers)))[0].id == clean.id


def test_the_headers_encoding_wins_over_a_guess_and_the_markups(tmp_path):
    body = "<meta charset=latin1><p>мир".encode("koi8-r")
    web, _ = built(tmp_path, warc_record("http://a.test/", body, content_type="text/html; charset=KOI8-R"))
    assert web.read("a.test").text == "мир"


def test_captures_keep_their_dates_and_a_revisit_finds_its_body_in_any_file(tmp_path):
    def capture(year, body, **more):
        return warc_record("http://a.test/", body, date=f"{year}-01-01T00:00:00.5Z", **more)

    revisits = capture(2022, b"", kind="revisit", digest="sha1:A") + capture(
        2023, b"", kind="revisit", digest="sha1:C"
    )
    web, skipped = built(
        tmp_path, revisits, capture(2020, b"<p>Al", digest="sha1:A") + capture(2021, b"<p>Bo")
    )
    pages = web._snapshot.corpus.pages
    assert [(page.captured[:4], page.text) for page in map(pages.page, range(3))] == [
        ("2020", "Al"),
        ("2021", "Bo"),
        ("2022", "Al"),
    ]
    assert skipped == ["http://a.test/: a revisit of a capture that is in no source"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as bundle:
        for name, data in files.items():
            bundle.writestr(zipfile.ZipInfo(name), data, method)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.GNU_FORMAT) as bundle:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            bundle.addfile(member, io.BytesIO(data))
    return content.getvalue()


SITE = {
    "é/index.html": PAGE,
    "old.png": RED,
    "notes.md": b"# Notes\nSee [the quay](\xc3\xa9/).",
    "a.txt": b"Plain",
}


def test_a_folder_a_zip_and_a_tar_of_a_site_are_one_snapshot(tmp_path):
    for name, content in SITE.items():
        write(tmp_path / "site" / name, content)
    wanted = build(tmp_path / "site", tmp_path / "folder", image_encoder="none")
    climbing = {f"../{name}": data for name, data in SITE.items()} | {"__MACOSX/._a.txt": b"\0"}
    for bundle in (zipped(SITE), gzip.compress(tarred(climbing)), zipped({"inner.tar": tarred(SITE)})):
        web, skipped = built(tmp_path, bundle)
        assert (web.id, skipped) == (wanted.id, [])
    notes = web.read("stillweb.test/notes.md")
    assert (wanted.pages, notes.title, web.read(notes.links[0].url).title) == (3, "Notes", "Quay")


def test_input_past_a_limit_is_named_quickly_and_the_rest_kept(tmp_path):
    nested = zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(SITE)})})})
    locked = bytearray(zipped({"a.html": PAGE}))
    locked[6] = locked[locked.index(b"PK\x01\x02") + 8] = 1
    zeros = bytes(2**20)
    cases = {
        "nested more than 3 deep": nested,
        "encrypted": bytes(locked),
        "more than 200 times its size": zipped({"big.txt": zeros * 300}),
        "larger than 64 MB": warc_record(
            "http://a.test/", brotli.compress(zeros * 99, quality=1), headers="Content-Encoding: br"
        ),
        "office document": zipped({"[Content_Types].xml": b"<a/>"}),
    }
    started = time.monotonic()
    web, skipped = built(tmp_path, PAGE.replace(b"<title>", b"<html><title>"), *cases.values())
    assert web.search("quay") and len(skipped) == len(cases) and time.monotonic() - started < 60
    assert all(any(cause in reason for reason in skipped) for cause in cases)


RECORDS = [warc_record(f"http://a.test/{n}", b"text %d" % n, content_type="text/plain") for n in range(3)]
TEXTS = {f"{n}.txt": b"text %d" % n for n in range(3)}
WHOLE = {
    "a.warc": b"".join(RECORDS),
    "a.warc.gz": b"".join(gzip.compress(each, mtime=0) for each in RECORDS),
    "a.zip": zipped(TEXTS),
    "a.tar": tarred(TEXTS)[: 512 * 7],
}


@pytest.mark.parametrize("name", WHOLE)
@settings(max_examples=25)
@given(share=st.integers(1, 999), byte=st.none() | st.integers(0, 255))
def test_a_damaged_archive_never_stops_a_build_and_a_cut_one_never_passes_for_whole(
    tmp_path, name, share, byte
):
    place = len(WHOLE[name]) * share // 1000
    damaged = WHOLE[name][:place] + (b"" if byte is None else bytes([byte]) + WHOLE[name][place + 1 :])
    report = build([write(tmp_path / name, damaged), write(tmp_path / "kept.txt", "kept")], tmp_path / "out")
    web = Web.open(tmp_path / "out")
    assert web.search("kept")
    if byte is None:
        ends_between_records = name.startswith("a.warc") and WHOLE[name][place:].lstrip().startswith(
            (b"WARC/1.0", b"\x1f\x8b")
        )
        assert report.skipped or report.pages == 4 or ends_between_records
        assert all(len(hit.snippet) == len("text 0") for hit in web.search("text"))


def test_a_full_disk_stops_the_build_and_loses_no_snapshot(tmp_path):
    write(tmp_path / "small.txt", "the earlier one")
    write(tmp_path / "big.tar", tarred({"a.txt": b"kept", "big.txt": b"word " * 10**6}))
    (tmp_path / "disk").mkdir()
    stillweb = f'"{sys.executable}" -m stillweb.cli'
    script = f"mount -t tmpfs -o size=2m none disk && {stillweb} build small.txt --out disk/out && "
    script += f"! {stillweb} build big.tar --out disk/out && {stillweb} search disk/out earlier && ls -A disk"
    done = offline("unshare", "-m", "sh", "-c", script, cwd=tmp_path)
    assert "No space left" in done.stderr and done.stdout.endswith("the earlier one\nout\n")


def test_an_svg_is_drawn_without_reading_any_file(tmp_path):
    secret = write(tmp_path / "secret.png", RED)
    drawing = '<svg viewBox="0 0 40 20"><rect width="20" height="20" fill="blue"/>'
    drawing += f'<image x="20" width="20" height="20" href="{secret}"/></svg>'
    web, _ = built(tmp_path, drawing.encode())
    assert {colour for _, colour in web.image("stillweb.test/input").getcolors()} == {
        (0, 0, 255),
        (255, 255, 255),
    }
    assert web.reverse_search(tmp_path / "0/input")[0].id == "input"
    with pytest.raises(StillwebError, match="damaged SVG"):
        built(tmp_path, f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{secret.as_uri()}">]><svg>&a;</svg>'.encode())
