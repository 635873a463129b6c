"""Each kind of part is added from outside the package, in one file. The files are in docs/extending.md."""

import json
import sys
import tomllib

import pytest
from tutorials import BLOCK, follow

from helpers import SITE, TESTS, write, write_rows
from stillweb import RunSettings, StillwebError, Web, build, generate_tasks, replay, run
from stillweb.agents import Completion, Turn, open_model, scripted_model
from stillweb.cli.main import main
from stillweb.common import registry
from stillweb.evaluation import ablate, score, write_report
from stillweb.runs.agents import agent_table
from stillweb.serving.http.messages import Request
from stillweb.serving.services.router import Site
from stillweb.simulator.text.registry import RANKERS
from stillweb.tasks.generation.kinds import KINDS

PAGE = TESTS.parent / "docs/extending.md"
FILES = {name: body for name, _, body in BLOCK.findall(PAGE.read_text("utf-8")) if name}
ENTRY_POINTS = tomllib.loads(FILES["pyproject.toml"])["project"]["entry-points"]


def install(folder, groups, package="parts"):
    """What pip leaves behind, by which Python finds a package's entry points."""
    lines = (
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in each.items()) for group, each in groups.items()
    )
    write(folder / f"{package}-1.0.dist-info/entry_points.txt", "".join(lines))
    write(folder / f"{package}-1.0.dist-info/METADATA", f"Name: {package}\nVersion: 1.0\n")
    registry._entry_points.cache_clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, body in FILES.items():
        write(tmp_path / name, body)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_rows(tmp_path / "tasks.jsonl", [{"question": "Nevado Huascaran", "answer": "Lima"}])
    yield tmp_path
    registry._entry_points.cache_clear()
    for name in [name for name in sys.modules if name.startswith("my_")]:
        del sys.modules[name]


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_the_page_goes_as_it_is_written(atlas, tmp_path):
    def on_saving(name):
        if name == "pyproject.toml":
            install(tmp_path, ENTRY_POINTS)

    assert follow(PAGE, tmp_path, on_saving, PYTHONPATH=tmp_path) == 10


def test_a_task_kind(folder):
    assert generate_tasks("atlas", "my_kind:capitals", 5, "a.jsonl", seed=3).tasks == 5
    install(folder, ENTRY_POINTS)
    generate_tasks("atlas", "capitals", 5, "b.jsonl", seed=3)
    assert (folder / "a.jsonl").read_bytes() == (folder / "b.jsonl").read_bytes()
    assert run("atlas", "a.jsonl", "run", RunSettings(agent="oracle")).metrics == {"accuracy": 1.0}


def test_a_task_kind_with_no_graph_or_hops_skips_the_filters_that_it_names(folder):
    build("recipe.toml", "ferries", derive_graph=False)
    kinds = """
from stillweb.tasks import Draft, TaskKind
def drafter(given):
    return lambda: Draft("Which ferry sails from Orvik?", "Tern")
strict, lenient = TaskKind(drafter), TaskKind(drafter, skips=["search reveals it"])
Ground = lenient
"""
    write(folder / "my_kinds.py", kinds)
    with pytest.raises(StillwebError, match="search reveals it 1"):
        generate_tasks("ferries", "my_kinds:strict", 1, "a.jsonl")
    assert generate_tasks("ferries", "my_kinds:lenient", 1, "a.jsonl").tasks == 1
    with pytest.raises(StillwebError, match="cannot be called ground"):
        generate_tasks("ferries", "my_kinds:Ground", 1, "a.jsonl")


def test_a_ranker(folder, harbour_folder):
    web = Web.open(harbour_folder, ranker="my_ranker:Titles")
    assert (web.search("Tern")[0].url, web.search("Tern")[0].score) == (SITE + "tern.html", 1)
    assert web.search("Tern site:elsewhere.test") == []
    assert web.search("sails") == [] != web.search("sails", ranker="bm25")


def test_an_agent_with_settings_holds_a_conversation_with_a_back_end(folder):
    chosen = {"agent": "my_agent:talker", "backend": "my_backend:TwoRules"}
    result = run("atlas", "tasks.jsonl", "run", RunSettings(**chosen, agent_settings={"searches": "2"}))
    assert (result.failed, result.metrics, replay("run").differing) == ({}, {"accuracy": 1.0}, ())
    header = json.loads((folder / "run/run.json").read_bytes())
    assert (header["agent_settings"], header["model"]["name"]) == ({"searches": 2}, "two-rules")
    assert len({row["request"]["history"] for row in rows(folder / "run/tape.jsonl")}) == 2
    with pytest.raises(StillwebError, match="agent_settings was"):
        run("atlas", "tasks.jsonl", "run", RunSettings(**chosen))
    with pytest.raises(StillwebError, match="Did you mean 'searches'"):
        run("atlas", "tasks.jsonl", "other", RunSettings(**chosen, agent_settings={"search": 1}))


def test_an_ablation_varies_the_settings_of_a_registered_agent(folder):
    install(folder, ENTRY_POINTS)
    plan = 'snapshot = "atlas"\ntasks = "tasks.jsonl"\nagent = "talker"\nbackend = "two-rules"\n'
    arms = ablate(write(folder / "plan.toml", plan + "grid.set.searches = [2, 1]"), "out").arms
    assert [(arm.name, arm.score) for arm in arms] == [("searches=2", 1), ("searches=1", 0)]


def test_scoring_and_reporting_import_nothing_that_a_run_names(folder):
    chosen = {"agent": "my_agent:talker", "backend": "my_backend:TwoRules", "ranker": "my_ranker:Titles"}
    run("atlas", "tasks.jsonl", "run", RunSettings(**chosen))
    for name in ("my_agent", "my_backend", "my_ranker"):
        del sys.modules[name]
    assert score("tasks.jsonl", "run").overall.tasks == 1 and write_report("run").is_file()
    assert [name for name in sys.modules if name.startswith("my_")] == []


@pytest.mark.parametrize("reply", ["", "<think>Lima", Completion("Lima", flaw="cut off")])
def test_a_back_ends_unusable_reply_is_a_failure(folder, reply):
    write(
        folder / "my_bare.py",
        "class Bare:\n def __init__(s, choice): pass\n def generate(s, r): return REPLY",
    )
    __import__("my_bare").REPLY = reply
    result = run("atlas", "tasks.jsonl", "run", RunSettings(agent="my_agent:talker", backend="my_bare:Bare"))
    assert list(result.failed) == ["1"]
    assert json.loads((folder / "run/run.json").read_bytes())["model_details"]["repeatable"] != "live"


def test_a_back_end_outside_a_run(folder):
    model = open_model(backend="my_backend:TwoRules")
    assert model.chat([Turn("system", "Be brief."), Turn("user", "The capital of Peru is Lima.")]) == "Lima"
    with pytest.raises(StillwebError, match="are for the back end local, not endpoint"):
        open_model(backend="endpoint", model="m")


@pytest.mark.parametrize(
    "turns", [[], ["Hello"], [Turn("assistant", "a")], [Turn("tool", "a"), Turn("user", "b")]]
)
def test_what_is_no_conversation_is_refused(turns):
    with pytest.raises(StillwebError, match="ends with a"):
        scripted_model(["a"]).chat(turns)


def test_a_reader_takes_its_own_suffix_and_no_built_in_one(folder):
    install(folder, {"stillweb.readers": dict.fromkeys(("cards", "md", "txt"), "my_reader:read_cards")})
    write(folder / "in/a.cards", FILES["ferries.cards"])
    write(folder / "in/b.md", "One\n\nTwo\n\nThree")
    write(folder / "in/c.txt", "Four\n\nFive")
    write(folder / "in/d.cards", b"\xff")
    report = build("in", "world", image_encoder="none")
    (skipped,) = report.skipped
    assert report.pages == 4 and "the reader cards failed: UnicodeDecodeError" in skipped.reason


def test_a_vendor_takes_its_own_host_and_no_built_in_one(folder, harbour):
    write(folder / "my_vendor.py", FILES["my_vendor.py"].replace('.test",)', '.test", "serpapi.com")'))
    install(folder, ENTRY_POINTS)
    site = Site(harbour)
    response, (call,) = site.answer(Request("GET", "https://api.finder.test", "/search", "q=Tern&count=1"))
    assert json.loads(response.body)["hits"][0]["url"] == harbour.search("Tern")[0].url
    assert (call.service, call.tool, call.query) == ("finder", "search", "Tern")
    assert site.answer(Request("GET", "https://api.stillweb.test", "/finder/search"))[0].status == 422
    assert site.answer(Request("GET", "https://serpapi.com", "/search", "q=Tern"))[1][0].service == "serpapi"


def test_a_name_keeps_one_meaning(folder):
    built_in = RANKERS["bm25"]
    install(folder, {"stillweb.rankers": {"bm25": "my_ranker:Titles", "titles": "my_ranker:Titles"}})
    assert RANKERS["bm25"] is built_in
    with pytest.raises(StillwebError, match="Did you mean 'titles'"):
        RANKERS["title"]
    install(folder, {"stillweb.rankers": {"titles": "other:Titles"}}, "other")
    with pytest.raises(StillwebError, match="Two packages register the ranker titles"):
        RANKERS["titles"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my_kind:drafter", "must be a TaskKind"),
        ("my_kind:gone", "AttributeError"),
        ("gone:x", "ModuleNotFound"),
    ],
)
def test_a_wrong_reference_is_explained(folder, name, message):
    with pytest.raises(StillwebError, match=message):
        KINDS[name]


@pytest.mark.parametrize(
    ("command", "table"), [("run", agent_table()), ("search", RANKERS), ("tasks", KINDS)]
)
def test_the_help_names_every_built_in_part(command, table, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    with pytest.raises(SystemExit):
        main([command, "--help"])
    text = capsys.readouterr().out
    assert [name for name in table.built_in if f"{name}," not in text] == []
