import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from helpers import SITE, pennant, python, write, write_harbour
from stillweb import StillwebError, Web, build
from stillweb.runs.doctor import check_up
from stillweb.simulator.encoders.hub import fetch
from stillweb.simulator.encoders.integer import engines
from stillweb.simulator.encoders.lazy import INT8_MINILM, INT8_SIGLIP2, MINILM, SIGLIP2, LazyEncoder
from stillweb.simulator.encoders.names import encoder_name
from stillweb.simulator.storage.probes import probe_picture
from stillweb.simulator.storage.verification import verify
from tiny_models import save_seeded_clip, save_seeded_sentences, save_seeded_siglip, save_tiny_open_clip

pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("error:The integer encoders")]
PICTURES = [probe_picture(), pennant("blue", (300, 200)), Image.new("RGB", (1, 1))]
TEXTS = ["A red maple leaf", "the ferry's 12 flags, in Ørvik!", "long " * 700]
INPUTS = {"image": {"image": PICTURES, "query": TEXTS}, "text": {"query": TEXTS, "document": TEXTS}}


def network(name, modality):
    return LazyEncoder.named(str(name), modality, "exact").network()


def assert_close_to_float64(name, modality, least=0.998):
    rounded, exact = network(f"int8:{name}", modality), network(name, modality)
    for role, inputs in INPUTS[modality].items():
        ours, theirs = (
            each / np.linalg.norm(each, axis=1, keepdims=True)
            for each in (rounded.embed(inputs, role), exact.embed(inputs, role))
        )
        cosines = ours @ theirs.T
        assert cosines.diagonal().min() > least, role
        assert cosines[0, 1] < 0.99, "a model that gives one vector for everything would prove nothing"


@pytest.mark.parametrize(("spec", "modality"), [(SIGLIP2, "image"), (MINILM, "text")])
def test_the_real_models_are_close_to_float64(spec, modality):
    assert_close_to_float64(spec.name, modality, least=0.997)


@pytest.mark.parametrize(("spec", "modality"), [(INT8_SIGLIP2, "image"), (INT8_MINILM, "text")])
def test_real_vectors_are_equal_across_threads_batches_and_paths(monkeypatch, spec, modality):
    from stillweb.simulator.encoders.integer.on_gpu import OnDevice

    model = LazyEncoder(spec, modality).network()
    for role, inputs in INPUTS[modality].items():
        together = model.embed(inputs, role).tobytes()
        for cores in ("1", "5"):
            monkeypatch.setenv("STILLWEB_CORES", cores)
            assert b"".join(model.embed([each], role).tobytes() for each in inputs) == together
        for ops, count in ((engines.Reference(), 1), (OnDevice("cpu"), 2)):
            with monkeypatch.context() as patch:
                patch.setattr(model, "_engine", engines.in_batches(ops))
                assert together.startswith(model.embed(inputs[:count], role).tobytes())


def test_a_tokenizer_cut_for_one_text_equals_the_whole_one():
    from tokenizers import Tokenizer

    ours = LazyEncoder(INT8_SIGLIP2, "image").network()._tokenizing
    whole = Tokenizer.from_file(f"{fetch(SIGLIP2.name, SIGLIP2.revision)[0]}/tokenizer.json")
    whole.enable_truncation(64)
    whole.encode_special_tokens = True
    pieces = st.integers(0, 255_999).map(lambda number: whole.id_to_token(number).replace("▁", " "))

    @given(st.lists(pieces | st.text(max_size=4), max_size=40).map("".join))
    @example("<eos> <pad>\n\n\n" + " " * 40 + "<table>\U0010ffff<0x41>")
    def check(text):
        assert ours(text) == whole.encode(text).ids

    check()
    assert len(ours._pieces) == 256_000 and ours("<eos>").count(whole.token_to_id("<eos>")) == 1


@pytest.mark.parametrize(
    "save",
    [
        save_seeded_clip,
        lambda folder: save_seeded_clip(folder, "bfloat16"),
        lambda folder: save_tiny_open_clip(folder, seed=0),
        lambda folder: save_tiny_open_clip(folder, seed=0, quick_gelu=True),
    ],
    ids=["clip", "bfloat16", "open_clip", "quick_gelu"],
)
def test_other_picture_models_are_close_to_float64(tmp_path, save):
    assert_close_to_float64(save(tmp_path) or tmp_path, "image")


@pytest.mark.parametrize(
    ("family", "pooling"),
    [("bert", "cls"), ("roberta", "mean"), ("xlm-roberta", "max"), ("distilbert", "mean")],
)
def test_other_text_models_are_close_to_float64(tmp_path, family, pooling):
    assert_close_to_float64(save_seeded_sentences(tmp_path, family, pooling), "text")


def test_older_files_give_the_same_vectors(tmp_path):
    import torch
    from safetensors.torch import load_file

    old = Path(shutil.copytree(fetch(MINILM.name, MINILM.revision)[0], tmp_path / "old"))
    weights = load_file(old / "model.safetensors").items()
    renamed = {"bert." + name.replace("Norm.weight", "Norm.gamma"): each for name, each in weights}
    torch.save(renamed, old / "pytorch_model.bin")
    for name in ("model.safetensors", "tokenizer.json"):
        (old / name).unlink()
    wanted = LazyEncoder(INT8_MINILM, "text").encode(TEXTS, "query")
    assert (LazyEncoder.named(f"int8:{old}", "text", "fast").encode(TEXTS, "query") == wanted).all()


@pytest.mark.parametrize(
    ("modality", "prefix", "file", "settings", "lack"),
    [
        ("text", "", "config.json", {"model_type": "mpnet"}, "the architecture mpnet"),
        ("text", "", "modules.json", [{"type": "a.Dense", "path": ""}], "Dense module"),
        ("image", "", "config.json", {"model_type": "bert"}, "the architecture bert for pictures"),
        (
            *("image", "open_clip:local-dir:", "open_clip_config.json"),
            {"model_cfg": {"vision_cfg": {"timm_model_name": "convnext_base"}, "text_cfg": {}}},
            "timm_model_name = convnext_base",
        ),
    ],
)
def test_what_is_not_covered_names_the_float64_way(tmp_path, modality, prefix, file, settings, lack):
    write(tmp_path / file, json.dumps(settings))
    with pytest.raises(StillwebError, match=f"{lack}.* in float64, name it {prefix}{tmp_path.as_posix()},"):
        network(f"int8:{prefix}{tmp_path}", modality)


def test_names(tmp_path):
    repository = "int8:open_clip:hf-hub:laion/CLIP-ViT-B-32-laion2B-s34B-b79K"
    assert encoder_name("int8:open_clip:ViT-B-32/laion2b_s34b_b79k") == encoder_name(repository) == repository
    for name, error in (("int8:", "Name a model"), ("int8:open_clip:ViT-B-32", "and its weights")):
        with pytest.raises(StillwebError, match=error):
            network(name, "image")
    with pytest.raises(StillwebError, match="no model folder"):
        network(f"int8:{tmp_path / 'missing'}", "image")


def test_a_snapshot_pins_the_rounded_weights_and_a_damaged_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("STILLWEB_CACHE", str(tmp_path / "cache"))
    recipe, out = write_harbour(tmp_path / "in"), tmp_path / "out"
    save_seeded_siglip(tmp_path / "in/model")
    exact = build(recipe, out, image_encoder=str(tmp_path / "in/model"))
    write(recipe, 'image_encoder = "int8:model"\n' + recipe.read_text("utf-8"))
    assert build(recipe, out).id == build(recipe, out, precision="fast", batch_size=1).id != exact.id
    hits = Web.open(out).search_images("a flag", image=pennant("blue"))
    os.truncate(next(tmp_path.glob("cache/int8/*/weights.u8")), 100)
    assert Web.open(out).search_images("a flag", image=pennant("blue")) == hits != [] and verify(out).ok
    save_seeded_clip(tmp_path / "in/model")
    with pytest.raises(StillwebError, match="not those that the snapshot was built with"):
        Web.open(out).reverse_search(pennant("blue"))


def test_a_real_snapshot_is_built_and_searched_without_torch(tmp_path):
    code = """
import sys
sys.modules.update(dict.fromkeys(("torch", "transformers", "sentence_transformers", "open_clip")))
from stillweb import Web, build
recipe, out, image, text, url = sys.argv[1:]
build(recipe, out, image_encoder=image, text_encoder=text)
web = Web.open(out)
crop = web.crop(url, (50, 50, 950, 950), "thousandths")
print(web.reverse_search(crop)[0].image_url, web.search("a boat called Tern", ranker="dense")[0].title)
"""
    url, out = SITE + "pictures/2.bmp", tmp_path / "out"
    names = INT8_SIGLIP2.name, INT8_MINILM.name
    assert python(code, write_harbour(tmp_path / "in"), out, *names, url) == f"{url} Tern"
    found = check_up(snapshot=str(out), model="none", ranker="dense")
    assert [(each.name, each.downloaded) for each in found.models] == [(each, True) for each in names]
    assert found.problems == [] and found.models[0].memory < 1e9
