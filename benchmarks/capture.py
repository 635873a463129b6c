"""Capture a served atlas: by a crawl, and by the laptop VLM's searches on a task file."""

import json
import subprocess
import sys

from interlv_episodes import atlas_questions, write_tasks
from shared_data import workspace

from stillweb.evaluation import RunSettings, run
from stillweb.simulator import Web, build

FOLDER = workspace("capture")
STILLWEB = (sys.executable, "-m", "stillweb.cli")
SITES = ("countries", "flags", "gazetteer", "geography", "trade")


def capture(name, server, *arguments):
    limits = ("--rate", "1000", "--max-pages", "5000", "--via", f"{server}/web/", "--json")
    command = [*STILLWEB, "capture", "--out", FOLDER / f"{name}.warc.gz", *limits, *arguments]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(name, report, flush=True)
    return FOLDER / f"{name}.warc.gz"


def crawl(server):
    archive = capture("crawl", server, "--depth", "9", *(f"https://{site}.atlas.test/" for site in SITES))
    build(archive, FOLDER / "crawled", image_encoder="none", strict=True)
    atlas, copy = Web.open("atlas"), Web.open(FOLDER / "crawled")
    pages = [
        (atlas.read(url), copy.read(url))
        for url in map(bytes.decode, atlas.source.visible.snapshot.corpus.pages.urls)
    ]
    same = sum((a.title, a.text, a.images) == (b.title, b.text, b.images) for a, b in pages)
    print(f"{same} of {len(pages)} pages have the same title, text, pictures and captions", flush=True)


def from_tasks(server):
    tasks = write_tasks(FOLDER, atlas_questions(Web.open("atlas")))
    live = ("--provider", "serpapi", "--provider-url", f"{server}/serpapi", "--spend", "100")
    build(capture("live", server, "--tasks", tasks, "--profile", "laptop", *live), FOLDER / "touched")
    offline = run(
        FOLDER / "touched",
        tasks,
        FOLDER / "offline-run",
        RunSettings(profile="laptop", reuse=FOLDER / "live-run"),
    )
    print("offline", offline.metrics, len(offline.failed), "failed")


if __name__ == "__main__":
    with subprocess.Popen(
        [*STILLWEB, "serve", "atlas", "--port", "8765"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().split()[3]
            crawl(address)
            from_tasks(address)
        finally:
            process.terminate()
