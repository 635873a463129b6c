"""Calls that are decoded together, on Qwen3-VL at tiny size."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

from helpers import pennant, quay
from stillweb.agents.models.base import BY_REPLAY, LIVE, Completion, Request, TooLong
from stillweb.agents.models.local.profiles import load_local
from stillweb.agents.models.options import ModelOptions
from stillweb.common.errors import Unavailable
from stillweb.corpus import StillwebError
from tiny_models import save_tiny_qwen3_vl, save_tiny_smolvlm

pytestmark = pytest.mark.models
REQUESTS = [
    Request("a", (), 40, "[a-z]{30}", 0.0, 0),
    Request("What is this?", (quay(),), 9, None, 0.0, 0),
    Request("long " * 40, (pennant("red"), quay()), 25, None, 1.0, 1),
    Request("b", (), 30, r"<think>[^<]{5}</think>[0-9]{4}", 0.5, 2),
    Request("c" * 70, (pennant("blue"),), 1, None, 2.0, 3),
    Request("a", (), 35, None, 1.0, 4),
    Request("a", (), 35, None, 1.0, 5),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    save_tiny_qwen3_vl(folder)
    return folder


def load(folder, batch):
    """With strong weights, so that replies depend on each token's place; in float64, so that they repeat."""
    backend = load_local("gpu", str(folder), 1, ModelOptions(batch=batch))
    for weights in backend._model.double().parameters():
        weights.data *= 10 if weights.ndim == 2 else 1
    for bias in backend._model.generation_config.sequence_bias or ():
        bias[1] = 1000.0
    backend._model.generation_config.repetition_penalty = 1.3
    return backend


@pytest.fixture(scope="module")
def alone(folder):
    return list(map(load(folder, 1).generate, REQUESTS))


@contextmanager
def watching(backend, check=lambda tokens: None):
    """Gives the number of sequences in each pass of the model."""
    sizes = []

    def note(module, arguments, inputs):
        sizes.append(len(inputs["input_ids"]))
        check(inputs["input_ids"])

    with backend._model.register_forward_pre_hook(note, with_kwargs=True):
        yield sizes


def at_once(backend, requests):
    """Each one's completion or error. The model starts when all have been asked."""
    queue, asked = backend._batching, threading.Event()
    work = queue._work
    queue._work = lambda: asked.wait() and work()
    with ThreadPoolExecutor(len(requests)) as pool:
        futures = []
        for request in requests:
            futures.append(pool.submit(backend.generate, request))
            while len(queue._waiting) < len(futures):
                time.sleep(0.001)
        asked.set()
    return [each.exception() or each.result() for each in futures]


@pytest.mark.parametrize("batch", [2, 3, 8])
def test_each_call_gets_what_it_would_get_alone(folder, alone, batch):
    backend = load(folder, batch)
    with watching(backend) as sizes:
        assert at_once(backend, REQUESTS) == alone
    assert max(sizes) == min(batch, 6) and len({each.text for each in alone}) == len(alone)
    assert sum(sizes) == sum(each.usage.output_tokens for each in alone), "none is decoded past its end"


@pytest.mark.parametrize("save", [save_tiny_smolvlm, partial(save_tiny_qwen3_vl, thinking=True)])
def test_so_it_does_with_other_kinds_of_model(tmp_path, save):
    save(tmp_path)
    assert at_once(load(tmp_path, 4), REQUESTS) == list(map(load(tmp_path, 1).generate, REQUESTS))


def test_it_is_the_same_model_but_repeats_only_by_replay(folder):
    single, batched = load(folder, 1), load(folder, 4)
    assert single.identity == batched.identity and single.details["repeatable"] == LIVE
    assert batched.details == single.details | {"repeatable": BY_REPLAY, "concurrent": True, "batch": 4}


def test_a_short_call_does_not_wait_for_a_long_one(folder, alone):
    backend, endless = load(folder, 2), Request("a", (), 10**5, "(?:ab){50000}", 0.0, 0)
    with ThreadPoolExecutor(1) as pool, watching(backend) as sizes:
        long = pool.submit(backend.generate, endless)
        while len(sizes) < 3 and not long.done():
            time.sleep(0.001)
        short, was_running = backend.generate(REQUESTS[1]), not long.done()
        endless.stopped.set()
    assert short == alone[1] and was_running and "stopped" in str(long.exception())


def test_a_bad_call_costs_the_others_nothing(folder, alone):
    backend = load(folder, 8)
    backend._model.config.text_config.max_position_embeddings = 400
    bad = [Request("a" * 400, (), 5, None, 0.0, 0), Request("a", (), 5, "(", 0.0, 0)]
    first, too_long, no_pattern, *rest = at_once(backend, [REQUESTS[0], *bad, *REQUESTS[1:]])
    assert [first, *rest] == alone and isinstance(too_long, TooLong) and "pattern" in str(no_pattern)


@pytest.mark.parametrize("fails_in", ["prompt", "step"])
def test_only_a_call_that_does_not_fit_alone_runs_out_of_memory(folder, alone, fails_in, caplog):
    import torch

    backend = load(folder, 8)
    greedy = backend._processor.tokenizer.convert_tokens_to_ids("<tool_call>")

    def allocate(tokens):
        is_prompt = tokens.shape[1] > 1
        if len(tokens) > 3 or tokens.shape[1] > 500 or (not is_prompt and greedy in tokens):
            raise torch.OutOfMemoryError("CUDA out of memory")

    large = Request("a" * 500 if fails_in == "prompt" else "a", (), 9, "a<tool_call>abc", 0.0, 0)
    with watching(backend, allocate):
        *fitting, failed, last = at_once(backend, [*REQUESTS[:-1], large, REQUESTS[-1]])
    assert [*fitting, last] == alone and type(failed) is Unavailable and "out of memory" in str(failed)
    assert caplog.text.count("smaller batches") == 1
    assert isinstance(backend.generate(large), Completion)


def test_a_model_with_other_layers_is_refused_as_it_loads(folder, monkeypatch):
    from transformers import Qwen3VLTextConfig

    monkeypatch.setattr(Qwen3VLTextConfig, "sliding_window", 8, raising=False)
    with pytest.raises(StillwebError, match="cannot be batched"):
        load(folder, 2)
