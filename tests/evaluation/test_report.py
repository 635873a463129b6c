import shutil

import pytest

from helpers import SITE, browser_at, chat_server, write, write_rows
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, run, write_report

HOSTILE = "</summary></script><img src=x onerror=\"document.title='broken'\"> & {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def report(harbour, harbour_folder, tmp_path_factory):
    def respond(prompt, *request):
        if "Latest results" in prompt:
            return f"<done>{'Tern' if 'First' in prompt else HOSTILE}</done>"
        return f'{HOSTILE}<tool name="image_search">{{"query": "Tern"}}</tool>'

    folder = tmp_path_factory.mktemp("report")
    rows = [
        {
            "kind": "a",
            "question": "First?",
            "answer": "Tern",
            "evidence": list(harbour.graph.entity("Tern").images),
        },
        {"kind": "a", "question": HOSTILE, "answer": "Skua", "evidence": [SITE + "skua.html"]},
        {"id": HOSTILE, "kind": '"><b>', "question": "Third?", "answer": HOSTILE[::-1]},
    ]
    snapshot = shutil.copytree(harbour_folder, folder / "snapshot")
    with chat_server(respond) as url:
        settings = RunSettings(
            model="m", endpoint=url, image_ranker="basic", agent_settings={"memory": False}
        )
        run(snapshot, write_rows(folder / "t.jsonl", rows), folder / "run", settings)
    shutil.rmtree(snapshot)
    return write_report(folder / "run", folder / "alone/report.html")


@pytest.fixture
def page(report):
    with browser_at(report.as_uri()) as page:
        yield page


def test_scores_chart_and_timeline_with_text_that_stays_text(page):
    assert page.locator("#scores tbody tr").last.locator("td").all_inner_texts()[:3] == ["all", "3", "33.3%"]
    assert page.locator("#chart .key").all_inner_texts() == ["not retrieved: 1", "unknown: 1"]
    page.click("#open")
    first, second = page.locator(".episode").all()[:2]
    assert first.locator(".gold .picture").count() == 2, "the call's picture, and the gold chain's"
    assert "data:image/jpeg" in first.locator(".picture").first.evaluate(
        "each => getComputedStyle(each).backgroundImage"
    )
    assert second.inner_text().count(HOSTILE) == 4, "the question, the thought, and the answer twice"
    assert "not retrieved" in second.locator(".broke").inner_text()
    assert page.locator("img").count() == 0 and page.title() != "broken"


def test_filters(page):
    for name, value, shown in (
        ("kind", "a", 2),
        ("outcome", "wrong", 1),
        ("cause", "unknown", 0),
        ("kind", '"><b>', 1),
    ):
        page.select_option(f"[name={name}]", value)
        assert page.locator(".episode:visible").count() == shown
    page.fill("[name=text]", "zzzz")
    assert page.inner_text("#count") == "0 of 3"


def test_a_report_replaces_only_a_report(report, tmp_path):
    assert write_report(report.parents[1] / "run", report) == report
    with pytest.raises(StillwebError, match="not a report"):
        write_report(report.parents[1] / "run", write(tmp_path / "mine.html", "mine"))
