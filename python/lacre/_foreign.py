"""Tells other libraries' objects apart without importing the libraries."""

from functools import lru_cache


def is_from(value: object, *packages: str) -> bool:
    return not _packages_of(type(value)).isdisjoint(packages)  # type: ignore[arg-type]


@lru_cache(256)
def _packages_of(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)
