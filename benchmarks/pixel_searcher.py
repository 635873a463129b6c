"""Pixel-Searcher, its ablations and its baselines on atlas scenes, with the laptop profile. It resumes."""

from statistics import fmean

from shared_data import workspace

from stillweb.agents.geometry.boxes import iou
from stillweb.evaluation import RunSettings, generate_tasks, run
from stillweb.runs.folder import RunFolder
from stillweb.tasks.formats.reading import read_tasks

FOLDER = workspace("pixel-searcher")
COUNTS = {"ground": 50, "segment": 50, "vqa": 50}
ABLATIONS = ({"contradiction": False}, {"support_only": True}, {"reference_match": False})


def measure(kind, agent, reuse=None, **changes):
    out = FOLDER / "-".join([kind, agent, *changes])
    settings = RunSettings(agent=agent, profile="laptop", agent_settings=changes, reuse=reuse)
    result = run("atlas", FOLDER / f"{kind}.jsonl", out, settings)
    seconds = [episode["seconds"] for episode in RunFolder(out).episodes().values()]
    figures = {name: round(value, 3) for name, value in result.metrics.items()}
    times = f"mean {fmean(seconds):.0f} s, longest {max(seconds):.0f} s"
    print(out.name, figures, result.scores.overall.failures, times, len(result.failed), "failed", flush=True)
    return out


def random_object(kind):
    """The expected scores of a box drawn from the scene's true ones."""
    scenes = [task.scene for task in read_tasks(FOLDER / f"{kind}.jsonl")]
    overlaps = [[iou(each.box, s.targets[0].box) for each in (*s.targets, *s.others)] for s in scenes]
    recall = fmean(fmean(each >= 0.5 for each in scene) for scene in overlaps)
    print(f"random object: mean_iou {fmean(map(fmean, overlaps)):.3f}, recall_iou50 {recall:.3f}", flush=True)


if __name__ == "__main__":
    earlier = None
    for kind, count in COUNTS.items():
        generate_tasks("atlas", kind, count, FOLDER / f"{kind}.jsonl", seed=1)
        measure(kind, "oracle")
        # Segmentation asks the same questions as grounding, so only its masks cost time.
        earlier = measure(kind, "pixel-searcher", earlier)
        for changes in ABLATIONS:
            measure(kind, "pixel-searcher", earlier, **changes)
        measure(kind, "direct", FOLDER / "ground-direct" if kind == "segment" else None)
    random_object("ground")
