"""A model in this process: Qwen3-VL at tiny size, with the real one's added tokens."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace

import pytest

from helpers import encoded, quay, write, write_rows
from stillweb.agents.models.base import Request, TooLong
from stillweb.agents.models.local.profiles import MODELS, PINNED_REVISIONS, load_local
from stillweb.agents.models.model import any_of
from stillweb.agents.models.options import ModelOptions
from stillweb.agents.models.thoughts import without_thoughts
from stillweb.agents.models.usage import Usage
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, replay, run
from stillweb.simulator.encoders.hub import fetch
from tiny_models import save_tiny_qwen3_vl

pytestmark = pytest.mark.models
TAGS = ["<think>", "</think>", "<tool_call>", "</tool_call>"]
TURN = r" ?<think>[^<]{0,20}</think>\n(?:<answer>[a-z]{1,9}</answer>|<tool_call>\n\{\}\n</tool_call>)"
END = "<|im_end|>"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    save_tiny_qwen3_vl(folder / "instruct")
    save_tiny_qwen3_vl(folder / "thinking", thinking=True)
    return folder


def load(folder, **options):
    return load_local("gpu", str(folder), 1, ModelOptions(**options))


@pytest.fixture(scope="module")
def instruct(folders):
    return load(folders / "instruct")


@pytest.fixture(scope="module")
def thinking(folders):
    return load(folders / "thinking")


def request(max_tokens=64, pattern=None, **more):
    return replace(Request("?", (), max_tokens, pattern, 0.0, 0), **more)


@contextmanager
def wanting(backend, text):
    """The model prefers the text's tokens, one a step, and the last one from then on."""
    tokens = backend._processor.tokenizer.encode(text)

    def prefer(module, inputs, logits):
        logits[..., tokens.pop(0) if len(tokens) > 1 else tokens[0]] += 100

    with backend._model.lm_head.register_forward_hook(prefer):
        yield


def said(backend, text, *arguments, **more):
    with wanting(backend, text):
        return backend.generate(request(*arguments, **more))


@pytest.mark.parametrize("is_special", [False, True])
def test_a_patterns_tags_are_written_as_the_tokens_that_training_uses(tmp_path, is_special):
    tokenizer = save_tiny_qwen3_vl(tmp_path)
    if is_special:
        stored = json.loads((tmp_path / "tokenizer.json").read_bytes())
        for added in stored["added_tokens"]:
            added["special"] = True
        (tmp_path / "tokenizer.json").write_text(json.dumps(stored))
    turn = "<think>so</think>\n<tool_call>\n{}\n</tool_call>"
    assert len(tokenizer.encode("".join(TAGS))) == 4
    reply = said(load(tmp_path), turn, 64, TURN)
    assert (reply.text, reply.flaw, reply.usage.output_tokens) == (turn, None, len(tokenizer.encode(turn)))


def test_so_they_are_in_a_large_vocabulary_whose_other_tokens_keep_their_meaning():
    import llguidance.hf
    import torch
    from transformers import AutoTokenizer

    from stillweb.agents.models.local.constraint import Constraint, Constraints

    def walked(constraint, text):
        """What was allowed at each of the text's tokens."""
        for token in tokenizer.encode(text):
            allowed = constraint.masked(torch.zeros(len(tokenizer))).isfinite()
            assert allowed[token]
            constraint.take(token)
            yield allowed.nonzero().tolist()

    tokenizer = AutoTokenizer.from_pretrained(fetch(MODELS["laptop"], PINNED_REVISIONS[MODELS["laptop"]])[0])
    turn, ends = "<think>É, or not.</think>\n<tool_call>\n{}\n</tool_call>", [tokenizer.eos_token_id]
    stock = Constraint(llguidance.hf.from_tokenizer(tokenizer), TURN, [])
    assert list(walked(Constraints(tokenizer, ends).of(TURN), turn)) == list(walked(stock, turn))
    tokenizer.add_tokens(TAGS)
    constraint = Constraints(tokenizer, ends).of(TURN)
    assert list(walked(constraint, turn))[-1] == [[len(tokenizer) - 1]] and constraint.is_complete


@pytest.mark.parametrize("seed", range(8))
def test_whatever_it_samples_fits_the_pattern(instruct, thinking, seed):
    for backend in (instruct, thinking):
        reply = backend.generate(request(200, TURN, temperature=2.0, seed=seed))
        assert re.fullmatch(TURN, reply.text) and reply.flaw is None


@pytest.mark.parametrize("text", [*TAGS, "a<tool_response>b", END, "<|image_pad|>", "é<|fim_pad|>", "<thin"])
def test_a_choice_may_spell_any_added_token(instruct, text):
    assert instruct.generate(request(64, any_of([text]))).text == text


@pytest.mark.parametrize("pattern", ["[^<]{9}", r"[^\n]{9}"])
def test_a_pattern_without_tags_keeps_their_tokens_out(instruct, pattern):
    reply = said(instruct, "<think>", 64, pattern)
    assert re.fullmatch(pattern, reply.text) and "<think>" not in reply.text


def test_only_a_limit_cuts_a_reply_off(instruct):
    prompt = instruct._chat.inputs(request().turns())["input_ids"].numel()
    cut = said(instruct, f"Lima{END}", 3)
    assert (cut.text, cut.flaw) == ("Lim", "cut off")
    assert cut.usage == Usage(calls=1, input_tokens=prompt, output_tokens=3, cut_off=1, unpriced=1)
    for end in (END, "<|endoftext|>"):
        ended = said(instruct, f"Lima{end}", 5)
        assert (ended.text, ended.flaw, ended.usage.output_tokens, ended.usage.cut_off) == (
            "Lima",
            None,
            5,
            0,
        )
    assert said(instruct, "Lima", 4, "Lima").flaw is None
    assert said(instruct, "Lima", 4, "Lima+").flaw == "cut off"


def test_a_reply_that_is_needed_whole_may_run_on(instruct, monkeypatch):
    monkeypatch.setattr("stillweb.agents.models.local.reply.TOKENS_TO_FINISH", 10)
    assert said(instruct, f"Lima{END}", 2, whole=True).flaw is None
    endless = said(instruct, "a", 2, whole=True)
    assert (endless.text, endless.flaw) == ("a" * 12, "cut off")


@pytest.mark.parametrize("pattern", [None, " ?(?:Lima|Cusco)"])
def test_a_thought_that_the_template_opened_has_room_of_its_own(thinking, pattern):
    reply = said(thinking, f"Is 1 < 2? Not Cusco.\n</think>\n\nLima{END}", 5, pattern)
    assert (reply.text, reply.flaw) == ("<think>Is 1 < 2? Not Cusco.\n</think>\n\nLima", None)
    assert said(thinking, "Hm.</think>a", 5).text == "<think>Hm.</think>" + "a" * 7


def test_so_has_a_thought_that_the_model_opened(instruct):
    for opening, closing in (TAGS[:2], ("[THINK]", "[/THINK]")):
        reply = said(instruct, f"\n{opening}It is not Cusco, but the other.{closing}Lima{END}", 10)
        assert (without_thoughts(reply.text), reply.flaw) == ("Lima", None)


def test_a_thought_that_never_ends_is_no_answer(thinking, monkeypatch):
    monkeypatch.setattr("stillweb.agents.models.local.reply.TOKENS_TO_THINK", 20)
    for reply in (said(thinking, "Lima", 5), said(thinking, f"Lima{END}a", 5, "Lima")):
        assert (without_thoughts(reply.text), reply.flaw, reply.usage.output_tokens) == ("", "cut off", 20)


def test_the_users_limit_is_exact_and_makes_another_model(folders, thinking):
    limited = load(folders / "thinking", max_reply_tokens=9)
    assert limited.identity == thinking.identity | {"max_reply_tokens": 9}
    for text in ("a", "</think>a"):
        assert said(limited, text, 2, whole=True).usage.output_tokens == 9
    with pytest.raises(StillwebError, match="reasoning_effort does not apply"):
        load(folders / "thinking", reasoning_effort="high")


def test_prompt_and_reply_stay_within_the_context(thinking, monkeypatch):
    monkeypatch.setattr(thinking._model.config.text_config, "max_position_embeddings", 40)
    reply = said(thinking, "a", 500)
    assert (reply.usage.tokens, reply.flaw) == (40, "cut off")
    with pytest.raises(TooLong, match="at most 40"):
        thinking.generate(request(prompt="a" * 40))


def test_a_step_after_the_end_is_not_part_of_the_reply(instruct):
    """On a GPU, transformers learns of the end one step late."""
    import torch

    reply, _ = instruct._prepare(request(9, "a"))
    for token in instruct._processor.tokenizer.encode("ab"):
        reply.masked(torch.zeros(1, 300))
        reply.take(token)
    assert (reply.completion().text, reply.completion().usage.output_tokens) == ("a", 1)


@pytest.mark.parametrize("thinks", [False, True])
def test_all_three_agents_run_and_replay(thinks, harbour_folder, tmp_path):
    save_tiny_qwen3_vl(tmp_path / "qwen", thinking=thinks, terse=True)
    write(tmp_path / "quay.png", encoded(quay()))
    asked = {"question": "Where is the Heron?", "images": ["quay.png"]}
    agents = {
        "webwatcher": (asked, {"max_steps": 2, "brief": True}),
        "interlv": (asked, {"max_iters": 1, "memory": False}),
        "pixel-searcher": (asked | {"kind": "ground", "box": [10, 10, 58, 42]}, {"search_rounds": 1}),
    }
    for agent, (task, own) in agents.items():
        settings = RunSettings(
            agent=agent, model=str(tmp_path / "qwen"), image_ranker="basic", threads=1, agent_settings=own
        )
        steps = []
        result = run(
            harbour_folder,
            write_rows(tmp_path / f"{agent}.jsonl", [task]),
            tmp_path / agent,
            settings,
            on_step=lambda _, step, steps=steps: steps.append(step),
        )
        assert result.failed == {} and steps and all(call.valid for step in steps for call in step.calls)
        assert agent != "webwatcher" or "</think>\n<tool_call>" in steps[0].reply
        assert replay(tmp_path / agent).digest == result.digest


def test_a_bad_pattern_and_a_stopped_run_say_so(instruct):
    with pytest.raises(StillwebError, match="Cannot constrain"):
        instruct.generate(request(pattern="(a"))
    asked = request(10_000)
    with (
        wanting(instruct, "a"),
        instruct._model.register_forward_hook(lambda *_: asked.stopped.set()),
        pytest.raises(StillwebError, match="stopped"),
    ):
        instruct.generate(asked)


def test_sampling_leaves_the_cards_and_the_programs_own_random_numbers_alone(instruct, monkeypatch):
    """As with a card whose driver is too old: it is counted, but CUDA cannot start."""
    import torch

    def fail(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name in ("get_rng_state", "manual_seed_all", "_lazy_init"):
        monkeypatch.setattr(torch.cuda, name, fail)
    before = torch.get_rng_state()
    first, other, again = (instruct.generate(request(12, temperature=1.0, seed=n)).text for n in (1, 2, 1))
    assert first == again != other and torch.equal(before, torch.get_rng_state())
