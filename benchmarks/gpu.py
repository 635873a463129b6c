"""Do the encoder and vector search give the CPU's bytes on CUDA, do the VLM and SAM repeat, and how fast?

Where a model cannot be downloaded, its architecture runs with seeded weights. `--rehearse` runs it all
without a GPU, which checks this script and nothing else. `--batching` times only the VLM with and without
a batch, on whatever device there is.
"""

import gc
import json
import operator
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import torch
from speed.measuring import in_a_process, quickest, seconds
from speed.vectors import index_of, seeded, top

import tiny_models
from helpers import COLOURS, every_tool_digest, pennant, quay, write_harbour
from stillweb.agents import open_model
from stillweb.agents.models.base import Request
from stillweb.agents.models.local.profiles import MODELS, PINNED_REVISIONS, SEGMENTERS, load_local
from stillweb.agents.models.options import ModelOptions
from stillweb.common.canonical import digest
from stillweb.common.errors import Unavailable
from stillweb.simulator import Web, build
from stillweb.simulator.encoders.hub import fetch, loading
from stillweb.simulator.encoders.lazy import SIGLIP2, LazyEncoder


def real_or_seeded(name, save, folder):
    try:
        with loading(name):
            fetch(name, PINNED_REVISIONS.get(name))
        return name
    except Unavailable:
        print(f"{name} cannot be downloaded, so seeded weights stand in.")
        save(folder)
        return str(folder)


def tools(encoder, folder, vector_count):
    """What must not depend on the device, and its times."""
    folder = Path(folder)
    recipe, index, queries = write_harbour(folder / "in"), index_of(int(vector_count)), seeded(64, 10**6)
    built = build(recipe, folder / "world", image_encoder=encoder)
    web = Web.open(folder / "world")
    results = [built.id, every_tool_digest(web), digest([top(index, queries[:1]), top(index, queries)])]
    uncached = LazyEncoder(web.source.visible.snapshot.manifest.encoder("image"), "image")
    works = {
        "encode a picture": lambda: uncached.encode([quay()], "image"),
        "search vectors": lambda: top(index, queries[:1]),
        "search vectors, 64 queries": lambda: top(index, queries),
    }
    return results, quickest(works, 2)


def models(vlm, segmenter):
    model, made = open_model(model=vlm, segmenter=segmenter), []
    times = {
        "ask the VLM": seconds(lambda: made.append(model.ask("What is this?", [quay()], max_tokens=16))),
        "segment": seconds(lambda: made.append(asdict(model.segment(quay(), (10, 10, 58, 42))))),
    }
    return made, times


def batching(vlm):
    """Sixteen calls from as many threads, on four pictures, with replies of up to 48 tokens."""
    prompts = (
        "Describe this.",
        "What could this be used for?",
        "Tell a story about this.",
        "Which colours are there?",
    )
    requests = [
        Request(prompt, (pennant(colour),), 48, None, 0.0, 0) for colour in COLOURS for prompt in prompts
    ]
    first = None
    for batch in (1, 8):
        backend = load_local("laptop", vlm, 1, ModelOptions(batch=batch))
        backend.generate(Request("Hello.", (), 2, None, 0.0, 0))
        started, cpu_started = time.perf_counter(), time.process_time()
        with ThreadPoolExecutor(len(requests)) as pool:
            replies = list(pool.map(backend.generate, requests))
        took, cpu_took = time.perf_counter() - started, time.process_time() - cpu_started
        first, backend = first or replies, None
        gc.collect()
        print(
            f"batch={batch}: {took:.1f} s, {cpu_took:.1f} s of CPU, "
            f"{sum(each.usage.output_tokens for each in replies)} tokens, "
            f"{sum(map(operator.eq, first, replies))} of {len(replies)} replies as without a batch"
        )


def apart(function, *arguments, **variables):
    code = f"import json, sys, gpu; print(json.dumps(gpu.{function}(*sys.argv[1:])))"
    with tempfile.TemporaryDirectory() as cache:
        # A cache would hand one device the other's vectors.
        own = {"PYTHONPATH": str(Path(__file__).parent)} | (
            {"STILLWEB_CACHE": cache} if function == "tools" else {}
        )
        return in_a_process(code, *arguments, **own, **variables)


def main():
    has_gpu = torch.cuda.is_available()
    if "--batching" in sys.argv:
        return batching(MODELS["laptop"])
    if not has_gpu and "--rehearse" not in sys.argv:
        sys.exit("There is no CUDA device.")
    print(torch.cuda.get_device_name() if has_gpu else "A rehearsal: both sides are the CPU.")
    with tempfile.TemporaryDirectory() as scratch:
        folder, count = Path(scratch), 1_000_000 if has_gpu else 50_000
        encoder = real_or_seeded(
            SIGLIP2.name, lambda at: tiny_models.save_seeded_siglip(at, False), folder / "e"
        )
        vlm = real_or_seeded(MODELS["laptop"], tiny_models.save_tiny_qwen3_vl, folder / "v")
        sam = real_or_seeded(SEGMENTERS["laptop"], tiny_models.save_tiny_sam3, folder / "s")
        checks = {
            "Tool results, CPU and GPU": (
                apart("tools", encoder, folder / "cpu", count, CUDA_VISIBLE_DEVICES=""),
                apart("tools", encoder, folder / "gpu", count),
            ),
            "The same with the integer encoder": (
                apart("tools", f"int8:{encoder}", folder / "int8-cpu", count, CUDA_VISIBLE_DEVICES=""),
                # A failed check would quietly leave the work to the CPU.
                apart(
                    "tools", f"int8:{encoder}", folder / "int8-gpu", count, PYTHONWARNINGS="error:The integer"
                ),
            ),
            "The VLM and SAM, twice on the GPU": (apart("models", vlm, sam), apart("models", vlm, sam)),
        }
    for name, (first, second) in checks.items():
        print(f"{name}: {'the same' if first[0] == second[0] else 'DIFFERENT'}")
        print(
            "  seconds:",
            json.dumps(
                {work: [round(first[1][work], 4), round(each, 4)] for work, each in second[1].items()}
            ),
        )
    sys.exit(any(first[0] != second[0] for first, second in checks.values()))


if __name__ == "__main__":
    main()
