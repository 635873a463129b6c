"""What encoding one query takes in integers, in float64, and in transformers' own float32."""

import statistics
import time
from functools import partial

from .corpora import FOLDER
from .measuring import ONE_THREAD, in_a_process, seconds

_ROUNDS = 9
_WORDS = "a red maple leaf on a white square between two bands"
_FIRST_SEARCH = """
import json, pathlib, re, sys
from stillweb import Web
web = Web.open(sys.argv[1])
assert {call} and "torch" not in sys.modules
# getrusage would give the peak of the process that started this one.
print(json.dumps(int(re.search("VmHWM:(.*)kB", pathlib.Path("/proc/self/status").read_text())[1]) / 1e6))
"""


def _peers(picture):
    """Each is called as its own documentation shows."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel, AutoProcessor

    from stillweb.simulator.encoders.hub import fetch
    from stillweb.simulator.encoders.lazy import MINILM, SIGLIP2

    siglip, minilm = (fetch(each.name, each.revision)[0] for each in (SIGLIP2, MINILM))
    model, sentences = (
        AutoModel.from_pretrained(siglip, dtype=torch.float32),
        SentenceTransformer(minilm, device="cpu"),
    )
    prepare = partial(AutoProcessor.from_pretrained(siglip), return_tensors="pt")
    works = (
        lambda: model.get_image_features(**prepare(images=[picture])),
        lambda: model.get_text_features(**prepare(text=[_WORDS], padding="max_length", max_length=64)),
        lambda: sentences.encode([_WORDS]),
    )
    return list(map(torch.inference_mode(), works))


def one_query(world):
    """Medians, in milliseconds. The three take turns, with a rest in which idle threads stop spinning."""
    from stillweb import Web
    from stillweb.simulator.encoders import lazy

    web = Web.open(world)
    picture = web.image(web.graph.entity("Brazil").images[0])
    queries = {
        "a picture": (lazy.INT8_SIGLIP2, lazy.SIGLIP2, "image", picture, "image"),
        "a description": (lazy.INT8_SIGLIP2, lazy.SIGLIP2, "image", _WORDS, "query"),
        "a MiniLM query": (lazy.INT8_MINILM, lazy.MINILM, "text", _WORDS, "query"),
    }
    found = {}
    for (name, (*specs, modality, item, role)), peer in zip(queries.items(), _peers(picture), strict=True):
        works = [*(partial(lazy.LazyEncoder(each, modality).encode, [item], role) for each in specs), peer]
        rounds = [[time.sleep(0.25) or seconds(work) for work in works] for _ in range(_ROUNDS + 1)][1:]
        medians = (1000 * statistics.median(each) for each in zip(*rounds, strict=True))
        found[name] = dict(zip(("int8", "float64", "float32"), medians, strict=True))
    return found


def first_search(world):
    from stillweb import Web, build
    from stillweb.simulator.encoders.lazy import INT8_SIGLIP2

    build(world, folder := FOLDER / f"{world}-int8", image_encoder=INT8_SIGLIP2.name)
    flag, found = Web.open(folder).graph.entity("Brazil").images[0], {}
    calls = {
        "by a crop": f"web.reverse_search(web.crop({flag!r}, (200, 200, 800, 800), 'thousandths'))",
        "by words": f"web.search_images({_WORDS!r})",
    }
    for name, call in calls.items():
        sizes, code = [], _FIRST_SEARCH.format(call=call)
        times = [
            seconds(lambda code=code, sizes=sizes: sizes.append(in_a_process(code, folder))) for _ in range(6)
        ]
        found[name] = {"seconds": statistics.median(times[1:]), "peak GB": max(sizes[1:])}
    return found


def encoding(world):
    code = "import json, sys; from speed.encoders import one_query; print(json.dumps(one_query(sys.argv[1])))"
    return {"first search": first_search(world)} | {
        f"ms on {threads} threads": in_a_process(
            code, world, STILLWEB_INT8="cpu", **dict.fromkeys(ONE_THREAD, threads)
        )
        for threads in "12"
    }
