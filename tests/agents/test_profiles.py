"""What is chosen on a GPU, which is faked."""

import re

import pytest
from fake_cuda import GB, fake_cards

from stillweb.agents.models.local.profiles import (
    MODELS,
    PINNED_REVISIONS,
    SEGMENTERS,
    choose_profile,
    gpu_profile_bytes,
)
from stillweb.agents.models.local.sizes import KNOWN_SIZES, size_in
from stillweb.simulator.encoders.hub import fetch
from stillweb.simulator.encoders.lazy import MINILM, SIGLIP2


def test_every_profiles_model_has_a_revision_and_a_size():
    for name in (*MODELS.values(), *SEGMENTERS.values()):
        assert re.fullmatch("[0-9a-f]{40}", PINNED_REVISIONS[name]) and name in KNOWN_SIZES
    assert {SIGLIP2.name, MINILM.name} <= KNOWN_SIZES.keys()
    assert 22.4 * GB + 5 * 0.6 * GB < gpu_profile_bytes() < 30 * GB


@pytest.mark.models
def test_the_laptop_vlms_stated_size_is_that_of_its_files():
    from pathlib import Path

    name = MODELS["laptop"]
    stated, read = KNOWN_SIZES[name], size_in(Path(fetch(name, PINNED_REVISIONS[name])[0]))
    assert (stated.parameters, stated.working) == (read.parameters, read.working)
    assert stated.disk == pytest.approx(read.disk, rel=0.02)


@pytest.mark.models
@pytest.mark.parametrize(
    ("card", "profile", "is_said"),
    [
        ({"total": 25.4}, "laptop", False),
        ({"total": 34, "free": 33}, "gpu", False),
        ({"total": 85, "free": 20}, "laptop", True),
        ({"total": 42, "free": 18, "own": 23}, "gpu", False),
    ],
)
def test_the_gpu_profile_needs_room_for_its_models(monkeypatch, caplog, card, profile, is_said):
    monkeypatch.setattr("sys.platform", "linux")
    fake_cards(monkeypatch, **card)
    assert (
        choose_profile(None, None) == profile and ("other programs leave 20.0 GB" in caplog.text) == is_said
    )
    assert choose_profile("gpu", None) == "gpu"


@pytest.mark.models
def test_cuda_runs_without_cudnns_attention(monkeypatch):
    from stillweb.simulator.encoders.devices import repeatable_device

    switches = fake_cards(monkeypatch, 85)
    assert repeatable_device() == "cuda" and switches == {"deterministic": True, "cudnn_attention": False}


@pytest.mark.models
def test_only_the_models_own_card_is_seeded(monkeypatch):
    import torch

    from stillweb.simulator.encoders.devices import seeded

    cards = [torch.Generator().manual_seed(number) for number in (10, 11)]
    monkeypatch.setattr(torch.cuda, "default_generators", cards)
    with seeded(torch.device("cuda", 1), 7):
        assert [each.initial_seed() for each in cards] == [10, 7]
    assert [each.initial_seed() for each in cards] == [10, 11]
