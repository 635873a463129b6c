"""As much of torch.cuda as is asked before a model loads."""

from types import SimpleNamespace

GB = 10**9


def fake_cards(monkeypatch, total, free=None, count=1, own=0, capability=(9, 0)):
    """Sizes are in GB. `own` is what this process holds."""
    import torch

    card = SimpleNamespace(
        name="Test card", total_memory=int(total * GB), major=capability[0], minor=capability[1]
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "device_count": count,
        "get_device_properties": card,
        "get_arch_list": ["sm_75", "sm_90a", "sm_120", "compute_120"],
        "mem_get_info": (int((total if free is None else free) * GB), card.total_memory),
        "memory_reserved": int(own * GB),
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    # These last for the process, so the test must put them back.
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    switches = {}
    monkeypatch.setattr(
        torch, "use_deterministic_algorithms", lambda on, **_: switches.update(deterministic=on)
    )
    monkeypatch.setattr(
        torch.backends.cuda, "enable_cudnn_sdp", lambda on: switches.update(cudnn_attention=on)
    )
    return switches
