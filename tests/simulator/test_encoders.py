import json
from contextlib import closing

import numpy as np
import pytest

from helpers import SITE, pennant, write, write_harbour
from stillweb.corpus import StillwebError
from stillweb.corpus.cache import WorkCache
from stillweb.corpus.hidden import question_pictures
from stillweb.simulator import Web, build
from stillweb.simulator.builder.built_in import StoredVectors
from stillweb.simulator.encoders.base import EncoderSpec, content_hash
from stillweb.simulator.encoders.caching import encode_all, vector_key
from stillweb.simulator.encoders.lazy import MINILM, SIGLIP2, LazyEncoder
from stillweb.simulator.storage.snapshot import locate
from stillweb.simulator.storage.verification import verify
from tiny_models import save_seeded_siglip, save_tiny_open_clip


def test_an_interrupted_encoding_is_not_repeated():
    class Counting:
        spec, seen = EncoderSpec.of("counting", "r1", 2), ()

        def encode(self, inputs, role):
            self.seen += tuple(inputs)
            return np.array([[len(text), 1] for text in inputs], np.int8)

    encoder, texts = Counting(), ["a", "bb", "ccc", "bb", "eeeee"]
    with closing(WorkCache()) as work:
        next(encode_all(encoder, texts, "document", "exact", work, 2))
    with closing(WorkCache()) as work:
        assert [vector[0] for vector in encode_all(encoder, texts, "document", "exact", work, 3)] == [
            1,
            2,
            3,
            2,
            5,
        ]
        assert encoder.seen == ("a", "bb", "ccc", "eeeee")
        next(encode_all(encoder, texts, "document", "fast", work, 1))
        assert encoder.seen[-1] == "a", "precisions do not share vectors"


def float_types_used(encoder, inputs):
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves

    seen = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            seen.update(
                str(each.dtype)
                for each in tree_leaves(result)
                if torch.is_tensor(each) and each.is_floating_point()
            )
            return result

    encoder.encode(["load the model"], "query")
    with Watching():
        for role, items in inputs.items():
            encoder.encode(items, role)
    return seen


@pytest.fixture(scope="module")
def siglip():
    return LazyEncoder(SIGLIP2, "image")


@pytest.mark.models
def test_no_tensor_is_narrower_than_float64(siglip):
    assert float_types_used(siglip, {"image": [pennant("red")], "query": ["a"]}) == {"torch.float64"}
    minilm = LazyEncoder(MINILM, "text")
    assert float_types_used(
        minilm, {"document": ["short", "a longer text, so that the first is padded"]}
    ) == {"torch.float64"}


@pytest.mark.models
def test_vectors_agree_with_the_models_own_processor(siglip):
    import torch
    from transformers import AutoProcessor

    from stillweb.simulator.encoders.hub import fetch

    picture, text = pennant("blue", (300, 200)), "a blue flag"
    ours = siglip.encode([picture], "image")[0], siglip.encode([text.title()], "query")[0]
    processor = AutoProcessor.from_pretrained(fetch(SIGLIP2.name, SIGLIP2.revision)[0])
    inputs = processor(
        text=[text], images=[picture], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.inference_mode():
        theirs = siglip._network.model(**inputs.to(torch.float64).to(siglip._network.model.device))
    for vector, reference in zip(ours, (theirs.image_embeds, theirs.text_embeds), strict=True):
        assert np.abs(vector - reference[0].cpu().numpy() * SIGLIP2.scale).max() < 1


@pytest.mark.models
def test_the_atlas_vectors_are_the_real_models(atlas, siglip):
    stored = StoredVectors().vectors
    for name in ("Peru", "Nepal", "Japan"):
        flag = atlas.image(atlas.graph.entity(name).images[0])
        assert (siglip.encode([flag], "image")[0] == stored[content_hash(flag)]).all()


@pytest.mark.models
def test_siglip_finds_flags_by_words_by_another_drawing_and_from_a_crop(atlas, siglip):
    web = Web(Web.open("atlas").source.with_encoders(lambda _: siglip))
    (drawing,) = question_pictures(locate("atlas"), web.graph.entity("Brazil").id)
    leaf = web.search_images("a red maple leaf")[0]
    assert (
        leaf.title
        == web.reverse_search(web.crop(leaf.image, (250, 0, 750, 1000), "thousandths"))[0].title
        == "Flag of Canada"
    )
    assert web.reverse_search(drawing)[0].title == "Flag of Brazil"


@pytest.mark.models
def test_open_clip_at_tiny_size(tmp_path):
    name, recipe = save_tiny_open_clip(tmp_path / "model", seed=0), write_harbour(tmp_path / "in")
    build(recipe, tmp_path / "out", image_encoder=name, precision="fast")
    web = Web.open(tmp_path / "out")
    assert web.reverse_search(pennant("blue"))[0].image_url == SITE + "pictures/2.bmp"
    assert web.search_images("word " * 500) == Web.open(tmp_path / "out").search_images("word " * 500)
    assert verify(tmp_path / "out").ok
    inputs = {"image": [pennant("red")], "query": ["a"]}
    assert float_types_used(LazyEncoder.named(name, "image", "exact"), inputs) == {"torch.float64"}
    save_tiny_open_clip(tmp_path / "model", seed=1)
    with pytest.raises(StillwebError, match="not those that the snapshot was built with"):
        Web.open(tmp_path / "out").reverse_search(pennant("blue"))
    with pytest.raises(StillwebError, match="Name the weights"):
        build(recipe, tmp_path / "out", image_encoder="open_clip:ViT-B-32")


@pytest.mark.models
@pytest.mark.filterwarnings("ignore:QuickGELU mismatch")
def test_open_clip_weights_get_their_activation_and_old_snapshots_keep_theirs(tmp_path, monkeypatch):
    """Registered as OpenAI's weights are: under the plain architecture, and under one with QuickGELU."""
    from open_clip import factory, pretrained

    save_tiny_open_clip(tmp_path, seed=0)
    config = json.loads((tmp_path / "open_clip_config.json").read_bytes())["model_cfg"]
    tag = {"file": str(tmp_path / "open_clip_model.safetensors"), "quick_gelu": True}
    for architecture, is_quick in (("Tiny", False), ("Tiny-quickgelu", True)):
        monkeypatch.setitem(factory._MODEL_CONFIGS, architecture, config | {"quick_gelu": is_quick})
        monkeypatch.setitem(pretrained._PRETRAINED, architecture, {"openai": tag})

    def floats(encoder):
        encoder.encode(["a"], "query")
        return encoder._network.embed([pennant("red")], "image").tolist()

    name = "open_clip:Tiny/openai"
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(tag, "quick_gelu", False)
        old = LazyEncoder.named(name, "image", "exact")
    new, right = (
        LazyEncoder.named(each, "image", "exact") for each in (name, "open_clip:Tiny-quickgelu/openai")
    )
    assert floats(new) == floats(right) != floats(old) and new.spec.revision != old.spec.revision
    for built in (old, new, right):
        assert floats(LazyEncoder(built.spec, "image")) == floats(built)
    assert len({vector_key(each.spec, "exact", "query", "a") for each in (old, new, right)}) == 3


@pytest.mark.models
@pytest.mark.parametrize(
    ("offered", "fetched"),
    [
        ("pytorch_model.bin training_args.bin", "pytorch_model.bin"),
        ("pytorch_model.bin model.safetensors", "model.safetensors"),
        ("pytorch_model.bin open_clip_model.safetensors", "pytorch_model.bin open_clip_model.safetensors"),
        (
            "model.safetensors dense/config.json dense/pytorch_model.bin",
            "model.safetensors dense/pytorch_model.bin",
        ),
    ],
)
def test_the_older_format_of_weights_is_fetched_only_where_needed(tmp_path, monkeypatch, offered, fetched):
    import torch
    from huggingface_hub.utils import filter_repo_objects
    from safetensors.torch import load_file

    source, snapshot, name = tmp_path / "hub", tmp_path / ("a" * 40), f"someone/{tmp_path.name}"
    save_seeded_siglip(source)
    expected = LazyEncoder.named(str(source), "image", "exact").encode(["a"], "query")
    torch.save(load_file(source / "model.safetensors"), source / "pytorch_model.bin")
    files = [*(each.name for each in source.glob("*.json")), *offered.split()]

    def download(repository, revision, allow_patterns):
        for each in filter_repo_objects(files, allow_patterns=allow_patterns):
            write(snapshot / each, (source / each).read_bytes() if (source / each).exists() else b"{}")
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    spec = LazyEncoder.named(name, "image", "exact").spec
    weights = {each.relative_to(snapshot).as_posix() for each in snapshot.rglob("*model.*")}
    assert weights == set(fetched.split()) and not (snapshot / "training_args.bin").exists()
    assert (LazyEncoder(spec, "image").encode(["a"], "query") == expected).all()
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("It is here already.")
    )
    assert (LazyEncoder(spec, "image").encode(["a"], "query") == expected).all()


@pytest.mark.models
def test_a_stored_picture_is_not_encoded_again(tmp_path, monkeypatch):
    save_seeded_siglip(tmp_path / "model")
    encoded, encode = [], LazyEncoder.encode
    for precision, expected in (("exact", 0), ("fast", 1)):
        build(
            write_harbour(tmp_path / "in"),
            tmp_path / precision,
            image_encoder=str(tmp_path / "model"),
            precision=precision,
        )
        web, picture = Web.open(tmp_path / precision), SITE + "pictures/2.bmp"
        with monkeypatch.context() as patch:
            patch.setattr(LazyEncoder, "encode", lambda *given: encoded.append(1) or encode(*given))
            hits = web.reverse_search(picture)
        assert len(encoded) == expected and hits == web.reverse_search(web.image(picture))
    degraded = Web.open(tmp_path / "exact", conditions={"degrade": 0.9})
    assert degraded.reverse_search(picture) == degraded.reverse_search(degraded.image(picture))
