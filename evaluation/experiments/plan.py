"""An ablation's plan: settings that all its runs share, and a grid of those that vary."""

import copy
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ...agents.models.options import ModelOptions
from ...agents.models.relay import PREFIX, relay_folder
from ...common.canonical import digest, to_json
from ...common.errors import StillwebError, describe_invalid, unknown
from ...corpus.readers.streams import read_toml
from ...runs.agents import find_agent
from ...runs.settings import RunSettings
from ...simulator.conditions.settings import OneOrMany, load_conditions
from ...simulator.storage.snapshot import is_built_in

MOST_RUNS = 10_000
_NOT_IN_A_PLAN = ("agent_settings", "seed", "reuse", "ray", "max_cost", "max_tokens")
_OPTIONS = {"model": "model_options", "judge": "judge_options"}
_KEYS = ["set", *(each.name for each in fields(RunSettings) if each.name not in _NOT_IN_A_PLAN)]


class Generated(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: str
    n: int = 100
    seed: int = 0


class _Written(BaseModel):
    model_config = ConfigDict(extra="allow")
    """The other fields are those of `RunSettings`."""

    snapshot: str
    tasks: Any
    seeds: Annotated[list[int], OneOrMany, Field(min_length=1)] = [0]
    grid: dict[str, Any] = Field(default_factory=dict)
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By a model's name: its `endpoint`, and its options."""
    max_cost: float | None = Field(default=None, gt=0)
    max_tokens: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Variant:
    factors: dict[str, Any]
    settings: RunSettings

    @property
    def name(self) -> str:
        spelled = (v if isinstance(v, str) else to_json(v).decode() for v in self.factors.values())
        return ", ".join(map("{}={}".format, self.factors, spelled)) or "all"

    def seeded(self, seed: int) -> RunSettings:
        conditions = self.settings.conditions
        seeded = {**conditions, "seed": seed} if isinstance(conditions, Mapping) else None
        return replace(self.settings, seed=seed, conditions=seeded)


@dataclass(frozen=True)
class Plan:
    snapshot: str | Path
    tasks: Path | Generated
    seeds: list[int]
    variants: list[Variant]
    max_cost: float | None = None
    """For all the runs together, as is `max_tokens`."""
    max_tokens: int | None = None


def fingerprint(settings: RunSettings) -> str:
    """Of what decides a run's results."""
    # Without the defaults, so that a setting from a later release changes no folder's name.
    shaping = {name: ModelOptions.parse(vars(settings)[name]).identity() for name in _OPTIONS.values()}
    chosen = {
        name: each
        for name, each in (vars(settings) | shaping).items()
        if each != getattr(RunSettings(), name)
    }
    return digest(chosen | {"workers": None})


def read_plan(path: Path) -> Plan:
    given = read_toml(path, "plan")
    try:
        written = _Written.model_validate(given)
        tasks = written.tasks
        return Plan(
            written.snapshot
            if is_built_in(written.snapshot)
            else path.parent / Path(written.snapshot).expanduser(),
            path.parent / tasks if isinstance(tasks, str) else Generated.model_validate(tasks),
            list(dict.fromkeys(written.seeds)),
            _variants(written, path.parent),
            written.max_cost,
            written.max_tokens,
        )
    except ValidationError as error:
        raise StillwebError(f"In the plan {path}: {describe_invalid(error)}.") from error
    except StillwebError as error:
        raise StillwebError(f"In the plan {path}: {error}") from error


def _axes(
    table: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, values in table.items():
        path = (*above, *key.split("."))
        if isinstance(values, Mapping):
            yield from _axes(values, path)
        elif isinstance(values, list) and values:
            yield path, values
        else:
            raise StillwebError(f"grid.{'.'.join(path)} must be a list of one value or more.")


def _variants(written: _Written, folder: Path) -> list[Variant]:
    axes, shared = dict(_axes(written.grid)), written.model_extra or {}
    if (count := math.prod(map(len, axes.values())) * len(written.seeds)) > MOST_RUNS:
        raise StillwebError(f"the grid has {count:,} runs, and the most is {MOST_RUNS:,}.")
    named = {
        each
        for role in _OPTIONS
        for each in (shared.get(role), *axes.get((role,), ()))
        if isinstance(each, str)
    }
    for name in sorted(written.models.keys() - named):
        raise unknown("name in [models]", name, sorted(named))
    variants: dict[str, Variant] = {}
    unused: set[str] | None = None
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        cell = _cell(shared, chosen, written.models, folder)
        # A setting goes to the agents that have it, so that `direct` can stand beside them.
        spec, _ = find_agent(str(cell.get("agent", RunSettings.agent)))
        given, own = cell.pop("set"), set(spec.settings.model_fields)
        unused = given.keys() - own if unused is None else unused - own
        factors = {
            ".".join(path[1:] or path): value if isinstance(value, str | int | float) else _plain(value)
            for path, value in chosen.items()
            if path[0] != "set" or path[-1] in (*own, "set")
        }
        cell["agent_settings"] = {
            name: None if v == "none" else v for name, v in given.items() if name in own
        }
        settings = TypeAdapter(RunSettings).validate_python(cell)
        variants.setdefault(fingerprint(settings), Variant(factors, settings))
    if unused:
        raise StillwebError(f"none of its agents has the setting {', '.join(sorted(unused))}.")
    return list(variants.values())


def _plain(value: Any) -> str:
    spelled = TypeAdapter(Any).dump_python(value, mode="json")
    return spelled if isinstance(spelled, str) else to_json(spelled).decode()


def _cell(
    shared: dict[str, Any],
    chosen: dict[tuple[str, ...], Any],
    models: dict[str, dict[str, Any]],
    folder: Path,
) -> dict[str, Any]:
    cell: dict[str, Any] = {"set": {}}
    for path, value in (*(((key,), each) for key, each in shared.items()), *chosen.items()):
        if path[0] not in _KEYS:
            raise unknown(
                "key",
                path[0],
                ("snapshot", "tasks", "seeds", "grid", "models", "max_cost", "max_tokens", *_KEYS),
            )
        if path == ("conditions",) and isinstance(value, str):
            value = read_toml(folder / value, "conditions")
        for key in reversed(path):
            value = {key: value}
        cell = _merged(cell, copy.deepcopy(value))
    if not isinstance(cell["set"], dict) or not isinstance(cell.get("conditions", {}), dict):
        raise StillwebError("set and conditions must be tables.")
    if "conditions" in cell:
        cell["conditions"] = load_conditions(cell["conditions"]).stated()
    for role, options in _OPTIONS.items():
        if not isinstance(name := cell.get(role), str):
            continue
        own = dict(models.get(name, {}))
        if "endpoint" in own:
            cell["endpoint" if role == "model" else "judge_endpoint"] = own.pop("endpoint")
        cell[options] = _merged(own, cell.get(options, {}))
        if relay_folder(name):
            cell[role] = f"{PREFIX}{folder / Path(name.removeprefix(PREFIX)).expanduser()}"
    for key in ("model", "segmenter", "judge"):
        if isinstance(cell.get(key), str) and cell[key] and (folder / cell[key]).is_dir():
            cell[key] = str((folder / cell[key]).resolve())
    return cell


def _merged(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}
