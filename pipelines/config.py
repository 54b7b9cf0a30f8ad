"""Turning config nodes into objects, with errors that name the key."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import hydra
from hydra.errors import MissingConfigException
from hydra.utils import get_object
from omegaconf import MISSING, OmegaConf

Node = dict[str, Any]
"""A `_target_` and its arguments."""


class ConfigError(ValueError):
    """A config value is wrong. The message starts with its key."""


def plain(config: Any) -> Any:
    """An OmegaConf tree as dicts and lists."""
    return OmegaConf.to_container(config, resolve=True)


@functools.cache
def locate(target: str, key: str) -> Callable[..., Any]:
    try:
        found: Callable[..., Any] = get_object(target)
    except (ImportError, ValueError) as error:
        raise ConfigError(f"{key}: cannot import {target!r} ({error.__cause__})") from error
    return found


@functools.cache
def _parameters(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(target).parameters


def target_of(node: Node, key: str) -> Callable[..., Any]:
    if not isinstance(node, Mapping) or not isinstance(node.get("_target_"), str):
        raise ConfigError(f"{key} must be a config with a _target_, not {node!r}")
    return locate(node["_target_"], f"{key}._target_")


def takes(node: Node, key: str, name: str) -> bool:
    """Whether the node's target has an argument of this name."""
    return name in _parameters(target_of(node, key))


def build(node: Node, key: str, **offered: Any) -> Any:
    """Call the node's target. It also gets those of `offered` that it takes and the node lacks.

    Hydra's `instantiate` takes milliseconds, which thousands of short runs would notice.
    """
    target = target_of(node, key)
    parameters = _parameters(target)
    arguments = {name: value for name, value in offered.items() if name in parameters}
    arguments |= {name: value for name, value in node.items() if name != "_target_"}
    for name in arguments.keys() - parameters.keys():
        raise ConfigError(f"{key}.{name} is not a setting; there are {', '.join(parameters)}")
    for name, parameter in parameters.items():
        value = arguments.get(name, parameter.default)
        if value is parameter.empty or (isinstance(value, str) and value == MISSING):
            raise ConfigError(f"{key}.{name} must be set")
    try:
        return target(**arguments)
    except ConfigError:
        raise
    except ValueError as error:
        named = str(error).partition(" ")[0] in parameters
        raise ConfigError(f"{key}{'.' if named else ': '}{error}") from error


def choose(group: str, entry: Mapping[str, Any]) -> Node:
    """The config `conf/<group>/<entry["use"]>.yaml`, with the entry's other keys laid over it."""
    _check_entry(group, entry)
    changes = {name: value for name, value in entry.items() if name != "use"}
    return _group_config(group, str(entry["use"])) | changes


def grid(group: str, entries: Iterable[Mapping[str, Any]]) -> list[Node]:
    """`choose` for each entry and each combination of its lists, other than `urls`."""
    nodes = []
    for entry in entries:
        _check_entry(group, entry)
        axes = [v if isinstance(v, list) and k != "urls" else [v] for k, v in entry.items()]
        for values in itertools.product(*axes):
            nodes.append(choose(group, dict(zip(entry, values, strict=True))))
    return nodes


def _check_entry(group: str, entry: object) -> None:
    if not isinstance(entry, Mapping) or "use" not in entry:
        raise ConfigError(f"{group} entries must look like {{use: NAME}}, not {entry!r}")


@functools.cache
def _group_config(group: str, name: str) -> Node:
    try:
        node: Node = OmegaConf.to_container(hydra.compose(f"{group}/{name}")[group])  # type: ignore[assignment]
    except MissingConfigException as error:
        raise ConfigError(f"use: there is no {group} config named {name!r}") from error
    return node
