import csv
import json
import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import FICTION, browser_at, chat_server, write, write_rows
from stillweb.cli.main import main
from stillweb.evaluation import RunSettings, ablate, compare, replay, run
from stillweb.evaluation.experiments.plan import read_plan
from stillweb.evaluation.experiments.statistics import holm, paired
from stillweb.simulator import StillwebError

PLAN = f"""
snapshot = "{FICTION}"
tasks = {{ kind = "level1", n = 12 }}
agent = "rule-based"
seeds = [1, 2]
[grid]
conditions.drift = [0, 0.5, 1]
"""


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_mcnemar_equals_counting_coin_tosses(pairs):
    before, after = zip(*pairs, strict=True)
    gained, lost = pairs.count((False, True)), pairs.count((True, False))
    tosses = gained + lost
    as_uneven = sum(
        math.comb(tosses, k) for k in range(tosses + 1) if abs(2 * k - tosses) >= abs(gained - lost)
    )
    outcome = paired(before, after)
    assert outcome.p_value == pytest.approx(as_uneven / 2**tosses)
    assert outcome.difference == pytest.approx((gained - lost) / len(pairs))
    assert paired(after, before).interval == pytest.approx([-each for each in outcome.interval[::-1]])


def test_the_t_test_equals_a_table_value():
    # Changes of 0.1, 0.2 and 0.6 have a mean of 0.3; with 2 degrees of freedom, t has a closed form.
    outcome, error = paired([0.2, 0.2, 0.2], [0.3, 0.4, 0.8]), math.sqrt(0.07 / 3)
    assert outcome.p_value == pytest.approx(1 - (0.3 / error) / math.sqrt(2 + (0.3 / error) ** 2))
    assert outcome.interval == pytest.approx((0.3 - 4.302653 * error, 0.3 + 4.302653 * error))
    assert paired([0.5] * 6, [0.5] * 6)[::2] == (0, 1)


@pytest.mark.parametrize("seeds", [1, 3])
def test_intervals_cover_the_true_difference(seeds):
    chance, covered = np.random.default_rng(0), 0
    for _ in range(300):
        ease = chance.uniform(0.2, 1, 50)
        low, high = paired(*(chance.binomial(seeds, p) / seeds for p in (ease, ease - 0.15))).interval
        covered += low <= -0.15 <= high
    assert 0.92 <= covered / 300 <= 0.985


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, ablate(write(folder / "plan.toml", PLAN), folder / "out")


def test_an_ablation_measures_drift_and_its_runs_replay(study):
    folder, comparison = study
    still, _, drifting = comparison.arms
    assert [(arm.name, arm.runs) for arm in comparison.arms] == [(f"drift={d}", 2) for d in (0, 0.5, 1)]
    assert drifting.score < still.score and still.impossible == 0 < drifting.impossible
    assert drifting.versus.difference == pytest.approx(drifting.score - still.score)
    assert {(flip.parting.what, flip.parting.step) for flip in drifting.versus.flips} <= {
        ("result", 1),
        ("result", 2),
    }
    assert compare(folder / "out") == comparison
    runs = sorted((folder / "out/runs").iterdir())
    assert len({replay(each).digest for each in runs}) == 5, "only without drift do two seeds agree"
    rows = list(csv.DictReader((folder / "out/results.csv").read_text().splitlines()))
    assert [float(row["accuracy"]) for row in rows] == [arm.score for arm in comparison.arms]


def test_an_ablation_resumes_to_the_same_files(study, tmp_path):
    shutil.copytree(study[0], tmp_path, dirs_exist_ok=True)
    first, second, *_ = sorted((tmp_path / "out/runs").iterdir())
    shutil.rmtree(first)
    write(second / "episodes.jsonl", (second / "episodes.jsonl").read_bytes()[:9000])
    assert ablate(tmp_path / "plan.toml", tmp_path / "out") == study[1]
    for name in ("results.csv", "results.html", "plot.png"):
        assert (tmp_path / "out" / name).read_bytes() == (study[0] / "out" / name).read_bytes()


def test_identical_model_calls_are_made_once(harbour_folder, tmp_path):
    write_rows(tmp_path / "tasks.jsonl", [{"question": f"Question {n}?", "answer": "yes"} for n in range(3)])
    asked = []
    with chat_server(lambda prompt, *_: asked.append(prompt) or "yes") as url:
        plan = (
            f"snapshot = '{harbour_folder}'\ntasks = 'tasks.jsonl'\nagent = 'direct'\nmodel = 'm'\n"
            f"endpoint = '{url}'\nseeds = [1, 2]\ngrid.conditions.drift = [0, 1]\n"
        )
        ablate(write(tmp_path / "plan.toml", plan), tmp_path / "out")
        assert len(asked) == 1 + 3 * 2, "the two conditions share replies, and the two seeds do not"
        ablate(write(tmp_path / "plan.toml", plan + "grid.temperature = [0, 1]"), tmp_path / "out")
    assert len([each for each in asked if "Question" in each]) == 2 * 3 * 2
    assert not any(replay(each).differing for each in (tmp_path / "out/runs").iterdir())


def test_a_setting_goes_to_the_agents_that_have_it(tmp_path):
    write(tmp_path / "walled.toml", "paywall = 0.5")
    plan = (
        'snapshot = "atlas"\ntasks = "t.jsonl"\nconditions = "walled.toml"\n[grid]\n'
        'agent = ["direct", "interlv"]\n"set.memory" = [true, false]\nconditions.as_of = [2020-01-02]'
    )
    variants = read_plan(write(tmp_path / "plan.toml", plan)).variants
    assert [each.name.removesuffix(", as_of=2020-01-02") for each in variants] == [
        "agent=direct",
        "agent=interlv, memory=true",
        "agent=interlv, memory=false",
    ]
    assert variants[0].seeded(3).conditions == {"seed": 3, "as_of": "2020-01-02", "paywall": {"share": 0.5}}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("conditions.drfit = [1]", "drfit: unknown name"),
        ("conditions.paywall = [2]", "less than or equal to 1"),
        ("agnet = ['direct']", "Did you mean 'agent'"),
        ("agent = ['rule-based', 'drect']", "Did you mean 'direct'"),
        ("set.memory = [true]", "none of its agents has the setting memory"),
        ("set.results = [0]", "results: Input should be greater"),
        ("limit = 3", "must be a list"),
        ("limit = ['many']", "limit: Input should be a valid integer"),
        ("set = [1]", "must be tables"),
        (f"limit = {list(range(1, 2000))}", "the most is 10,000"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(line, cause, tmp_path):
    with pytest.raises(StillwebError, match=cause):
        ablate(write(tmp_path / "plan.toml", PLAN + line), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def pair(harbour_folder, tmp_path_factory):
    """Two runs with awkward names, on other snapshots and partly other tasks."""
    folder = tmp_path_factory.mktemp("pair")
    rows = [{"question": f"<script>throw {n}</script>?", "answer": "yes"} for n in range(4)]
    sides = (
        ("base", harbour_folder, rows, "012"),
        ("=$a_&%{b} [c]", FICTION, [*rows[:3], {"question": "Other?", "answer": "yes"}], "0"),
    )
    for name, snapshot, tasks, known in sides:
        with chat_server(lambda prompt, *_, known=known: "yes" if set(known) & set(prompt) else "no") as url:
            settings = RunSettings(agent="direct", model="m", endpoint=url)
            run(snapshot, write_rows(folder / "tasks.jsonl", tasks), folder / name, settings)
    return [folder / side[0] for side in sides]


def test_compare_pairs_by_task_and_warns(pair, capsys):
    assert main(["compare", *map(str, pair), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    versus = printed["arms"][1]["versus"]
    assert (printed["tasks"], versus["p_value"], [flip["task"] for flip in versus["flips"]]) == (
        3,
        0.5,
        ["2", "3"],
    )
    assert versus["flips"][0]["parting"] == {"step": 1, "what": "reply", "baseline": "yes", "other": "no"}
    main(["compare", *map(str, pair)])
    text = capsys.readouterr().out
    assert "differ in snapshot" in text and "differ in tasks. Only the 3" in text and "-66.7" in text
    assert compare(pair[0], pair[0]).warnings == ()
    assert main(["compare", str(pair[0])]) == main(["compare", *map(str, pair), "--out", "x.docx"]) == 2


def test_names_stay_text_in_every_format(pair, tmp_path):
    comparison = compare(*pair)
    for suffix in ("csv", "md", "tex", "html"):
        comparison.write(tmp_path / f"c.{suffix}")
    assert (tmp_path / "c.csv").read_text().splitlines()[2].startswith("'=$a")
    assert r"| =\$a\_\&%{b} \[c\] |" in (tmp_path / "c.md").read_text()
    assert r"=\$a\_\&\%\{b\} {[}c] & 33.3\%" in (tmp_path / "c.tex").read_text()
    with browser_at((tmp_path / "c.html").as_uri()) as page:
        assert "<script>throw 1</script>" in page.inner_text("details")
        assert page.evaluate("document.images[0].naturalWidth") > 500
