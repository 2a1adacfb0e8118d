"""Finds a network's layers and weights by the attributes that lead to them.

Keras's own names are numbered in order of creation, so they differ between processes.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import keras

from tf_summ.common.errors import UserError


def find(network: keras.Layer, kind: type) -> dict[str, Any]:
    """All that is of a `kind` in it, by paths such as "encoders/0/forward"."""
    return {path: x for path, x in _walk(network, "", set()) if isinstance(x, kind)}


def by_path(network: keras.Layer) -> dict[str, keras.Variable]:
    found = find(network, keras.Variable)
    reached = set(map(id, found.values()))
    if lost := [weight.path for weight in network.weights if id(weight) not in reached]:
        raise UserError(
            f"No attribute of {network.name} holds the weight {lost[0]}, so it cannot "
            "be saved; keep what add_weight returns in an attribute."
        )
    return found


def random_states(network: keras.Layer) -> dict[str, keras.Variable]:
    """Those of dropout and the like, without which a resumed run would differ."""
    found = find(network, keras.random.SeedGenerator)
    return {path: generator.state for path, generator in found.items()}


def freeze(network: keras.Layer, names: str) -> None:
    """`names` is --freeze: paths of layers, with commas between."""
    found = {p: x for p, x in find(network, keras.Layer).items() if x.weights}
    for name in filter(None, map(str.strip, names.split(","))):
        if (path := name.replace(".", "/")) in found:
            found[path].trainable = False
        elif name != "none":
            raise UserError(
                f"--freeze names {name}, but the layers of {network.name} are "
                f"{', '.join(path for path in found if '/' not in path)}, and their "
                "parts."
            )


def _walk(value: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    parts: Mapping[Any, Any] = {}
    if isinstance(value, keras.Layer | keras.Variable | keras.random.SeedGenerator):
        if id(value) in seen:
            return
        seen.add(id(value))
        if path:
            yield path, value
    if isinstance(value, keras.Sequential):
        parts = dict(enumerate(value.layers))
    elif isinstance(value, keras.Layer):
        parts = {
            name.lstrip("_"): part
            for name, part in vars(value).items()
            if name not in _bookkeeping() and not name.startswith("_self_")
        }
    elif isinstance(value, list | tuple | Mapping):
        parts = value if isinstance(value, Mapping) else dict(enumerate(value))
    for name, part in parts.items():
        yield from _walk(part, f"{path}/{name}".lstrip("/"), seen)


@functools.cache
def _bookkeeping() -> frozenset[str]:
    """The attributes in which Keras lists a layer's parts once more."""
    return frozenset(vars(keras.Model()))
