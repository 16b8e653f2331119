"""Turning a log's settings into a run's parameters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from evalledger.events.base import LONGEST_NAME
from evalledger.events.encoding import compact_json
from evalledger.redaction import is_secret, redact

_STEP = re.compile(r"(?i)(?<![a-z])(?:step|checkpoint|ckpt|iter)[-_=]?(\d{1,15})(?![\da-z])")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


def parameters_of(own: Mapping[str, Any], **sections: Mapping[str, Any] | None) -> dict[str, Any]:
    """Settings go by their own names, or as `SECTION.NAME` where that has another value."""
    found = dict(_flat(own))
    for section, settings in sections.items():
        for name, value in _flat(settings or {}):
            same = str(found.get(name, value)).lower() == str(value).lower()
            found[name if same else f"{section}.{name}"] = value
    steps = (step_in(str(found.get(name, ""))) for name in ("revision", "peft", "model"))
    step = next((step for step in steps if step is not None), None)
    return found if step is None else {"step": step} | found


def step_in(name: str) -> int | None:
    """The training step in `step1000` or `runs/checkpoint-500`."""
    steps = _STEP.findall(name)
    return int(steps[-1]) if steps else None


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Credentials are left out, as are long texts such as a prompt template."""
    for key, value in settings.items():
        name = prefix + key
        if (
            value in (None, "", [])
            or is_secret(key)
            or not 0 < len(name.strip()) <= LONGEST_NAME // 2
        ):
            continue
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        elif isinstance(value, int | float):
            yield name, value
        elif isinstance(value, str) or not any(isinstance(each, dict) for each in value):
            text = value if isinstance(value, str) else compact_json(value)
            if len(text) <= LONGEST_NAME:
                yield name, _LOGIN.sub("", redact(text))
