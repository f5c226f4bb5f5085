"""The fitted logistic models. `bench/matching/refit.py` writes the file that they come from."""

import json
from collections.abc import Mapping, Sequence
from operator import mul
from pathlib import Path

import msgspec

FILE = Path(__file__).with_name("weights.json")


class Weights(msgspec.Struct, frozen=True):
    """Each model's weights, in the order of its features."""

    kind: Sequence[float]
    kind_without_cwe: Sequence[float]
    place: Sequence[float]
    code: Sequence[float]  # added to those for the place
    likelihood: Sequence[float]

    @classmethod
    def from_models(cls, models: Mapping[str, Mapping[str, float]]) -> "Weights":
        return cls(**{name: tuple(weights.values()) for name, weights in models.items()})


def log_odds(weights: Sequence[float], features: Sequence[float]) -> float:
    """Return the weighted sum. If there are more weights than features, or fewer, the extra ones are ignored."""
    total: float = sum(map(mul, weights, features))
    return total


SHIPPED = Weights.from_models(json.loads(FILE.read_bytes()))
