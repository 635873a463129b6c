import gzip
import json
import shutil
import subprocess
import sys

import lxml.etree
import pytest

from helpers import encoded, environment, pennant, write, write_harbour, write_rows
from stillweb.corpus import StillwebError
from stillweb.corpus.readers import html
from stillweb.simulator import Web, build
from stillweb.simulator.builder.publish import drafting
from stillweb.simulator.storage.verification import verify


def test_sources_that_clash_give_one_id_and_lose_nothing(tmp_path):
    for name, colour in (("alder", "red"), ("birch", "blue")):
        write(tmp_path / name / "index.html", f"<p>{name}page</p><img src='logo.png'>")
        write(tmp_path / name / "logo.png", encoded(pennant(colour)))
        write_rows(tmp_path / name / "rows.jsonl", [{"id": "1", "text": f"{name}row"}])
    sources = [tmp_path / "alder", tmp_path / "birch"]
    assert (
        len(
            {
                build(order, tmp_path / "out", image_encoder="none")
                for order in (sources, sources[::-1], sources * 2)
            }
        )
        == 1
    )
    web = Web.open(tmp_path / "out")
    for word, label in (
        ("alderpage", "index.html"),
        ("birchpage", "index.html"),
        ("alderrow", "1"),
        ("birchrow", "1"),
    ):
        (hit,) = web.search(word)
        assert (hit.id, web.read(hit.url).text) == (label, word)
    for word, colour in (("alderpage", "red"), ("birchpage", "blue")):
        assert web.image(web.read(web.search(word)[0].url).images[0].image) == pennant(colour)


def test_unreadable_files_are_skipped_counted_and_named(tmp_path):
    bad = {
        "cut.jsonl.gz": (gzip.compress(b'{"text": "x"}\n' * 9)[:20], "truncated gzip"),
        "deep.html": ("<div>" * 5000 + "text", "nested too deeply"),
        "empty.html": ("", "empty"),
        "fake.png": ("text", "not a picture"),
        "huge.html.gz": (gzip.compress(b" " * (65 * 2**20), 1), "larger than 64 MB"),
        "style.css": ("p {}", "not HTML"),
    }
    for name, content in {
        **{k: v[0] for k, v in bad.items()},
        "page.php": "<!DOCTYPE html><p>kept",
        ".DS_Store": "x",
    }.items():
        write(tmp_path / "site" / name, content)
    report = build(tmp_path / "site", tmp_path / "site/out")
    assert report.pages == 1
    assert [each.file for each in report.skipped] == [f"site/{name}" for name in bad]
    assert all(cause in each.reason for each, (_, cause) in zip(report.skipped, bad.values(), strict=True))
    assert build(tmp_path / "site", tmp_path / "site/out") == report, (
        "a snapshot inside a source is not input"
    )


def test_html_may_nest_to_the_stated_limit_whichever_parser_is_recorded(tmp_path):
    for depth in (2048, 2049):
        write(tmp_path / f"site/{depth}.html", "<html><body>" + "<div>" * (depth - 2) + "text")
    report = build(tmp_path / "site", tmp_path / "out")
    assert (report.pages, [each.file for each in report.skipped]) == (1, ["site/2049.html"])
    libraries = json.loads((tmp_path / "out/manifest.json").read_text())["libraries"]
    assert tuple(map(int, libraries["libxml2"].split("."))) == lxml.etree.LIBXML_VERSION


def test_a_recipe_is_recorded_without_machine_paths(tmp_path):
    write(tmp_path / "docs/a.html", "<p>one")
    write(tmp_path / "docs/print/a.html", "<p>two")
    recipe = '[[source]]\npath = "docs"\nbase_url = "https://d.test/v1"\n'
    recipe += 'license = "CC0"\ncredit = "Us"\nexclude = "print/*"'
    assert build(write(tmp_path / "r.toml", recipe.encode("utf-8-sig")), tmp_path / "out").pages == 1
    manifest = (tmp_path / "out/manifest.json").read_text()
    assert (
        json.loads(manifest)["sources"][0].items()
        >= {"name": "docs", "licence": "CC0", "credit": "Us"}.items()
    )
    assert tmp_path.name not in manifest
    assert Web.open(tmp_path / "out").read("https://d.test/v1/a.html").text == "one"


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("[[sources]\n", "line 1"),
        ("regions = true", "sources: Field required"),
        ('[[sources]]\npath = "."\nbaseurl = "x"', "sources.1.baseurl: unknown name"),
        ('precision = "half"\n[[sources]]\npath = "."', "'exact' or 'fast'"),
        ('[[sources]]\npath = "nowhere"', "nowhere does not exist"),
        ('[[sources]]\npath = "."\nbase_url = "d.test"', "base URL must look like"),
        ('[[sources]]\npath = "."', "no readable page"),
    ],
)
def test_bad_recipes(tmp_path, recipe, cause):
    with pytest.raises(StillwebError, match=cause):
        build(write(tmp_path / "r.toml", recipe), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["r.toml"]


def test_a_build_never_replaces_a_users_files_or_another_builds(tmp_path):
    source = write_rows(tmp_path / "a.jsonl", [{"text": "x"}])
    build(source, tmp_path / "old")
    for kept in (write(tmp_path / "old/notes.txt", "mine"), write(tmp_path / "app/manifest.json", "mine")):
        with pytest.raises(StillwebError, match=kept.name):
            build(source, kept.parent)
        assert kept.read_text() == "mine"
    with pytest.raises(StillwebError, match="Another build"), drafting(tmp_path / "busy"):
        build(source, tmp_path / "busy")


DIE_AT = """
import os, sys
from stillweb.simulator import build
source, out, event, countdown = *sys.argv[1:4], [int(sys.argv[4])]
def hook(name, details):
    if name == event and ".out." in str(details):
        countdown[0] -= 1
        if countdown[0] == 0:
            os._exit(9)
sys.addaudithook(hook)
build(source, out, image_encoder="none")
"""


@pytest.mark.parametrize(
    ("event", "count"),
    [
        ("open", 1),
        ("open", 60),
        ("open", 250),
        *(("os.rename", n) for n in (1, 2, 3, 4)),
        ("shutil.rmtree", 3),
    ],
)
def test_a_killed_build_leaves_a_whole_snapshot_or_none(tmp_path, harbour, event, count):
    out = tmp_path / "out"
    old = build(write_rows(tmp_path / "old.jsonl", [{"text": "old"}]), out).id
    recipe = write_harbour(tmp_path / "new")
    killed = subprocess.run([sys.executable, "-c", DIE_AT, recipe, out, event, str(count)], env=environment())
    assert killed.returncode == 9
    assert not out.exists() or (verify(out).ok and Web.open(out).id in (old, harbour.id))
    assert build(recipe, out, image_encoder="none").id == harbour.id
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "old.jsonl", "out"]


def test_a_rerun_reuses_extracted_pages(tmp_path, monkeypatch):
    page = write(tmp_path / "a.html", "<p>extracted once")
    first = build(page, tmp_path / "out")
    monkeypatch.setattr(html, "_extract", lambda *given: pytest.fail("extracted again"))
    assert build(page, tmp_path / "out") == first


@pytest.fixture
def copy(harbour_folder, tmp_path):
    return shutil.copytree(harbour_folder, tmp_path / "copy")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    write(folder / "manifest.json", json.dumps(manifest))


def test_verify_names_a_changed_file_and_open_a_truncated_one(copy):
    assert verify(copy).ok
    texts = copy / "pages/texts.bin"
    write(texts, texts.read_bytes().replace(b"ferry", b"merry"))
    assert [problem.split()[0] for problem in verify(copy).problems] == ["pages/texts.bin"]
    write(texts, b"short")
    with pytest.raises(StillwebError, match=r"pages/texts\.bin"):
        Web.open(copy)


@pytest.mark.parametrize(
    ("kind", "library"), [("stem", "PyStemmer"), ("resize", "pillow"), ("rank-vectors", "numpy")]
)
def test_a_probe_names_the_library_that_disagrees(copy, kind, library):
    edit_manifest(
        copy, lambda manifest: next(p for p in manifest["probes"] if p["kind"] == kind).update(expected="0")
    )
    (problem,) = verify(copy).problems
    assert f"{library} disagrees" in problem
    if kind != "rank-vectors":
        with pytest.raises(StillwebError, match=library):
            Web.open(copy)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(format=99), "Upgrade"),
        (lambda manifest: manifest.update(results_version=99), "Upgrade"),
        (lambda manifest: manifest.update(id="0"), "does not match"),
        (lambda manifest: manifest.pop("probes"), "lacks 'probes'"),
        (lambda manifest: manifest["files"].update({"../x": {}}), "outside"),
    ],
)
def test_a_strange_manifest_is_refused(copy, change, cause):
    edit_manifest(copy, change)
    with pytest.raises(StillwebError, match=cause):
        Web.open(copy)


def test_open_can_insist_on_an_id(harbour, harbour_folder):
    assert Web.open(harbour_folder, id=harbour.id).id == harbour.id
    with pytest.raises(StillwebError, match="has the id"):
        Web.open(harbour_folder, id="0" * 32)
