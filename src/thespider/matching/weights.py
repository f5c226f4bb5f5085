"""The fitted logistic models. `bench/matching/refit.py` writes the file that they come from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")


@dataclass(slots=True, frozen=True)
class Weights:
    """Each model's weights, in the order of its features."""

    kind: Sequence[float]
    kind_without_cwe: Sequence[float]
    place: Sequence[float]
    likelihood: Sequence[float]

    @classmethod
    def of(cls, models: Mapping[str, Mapping[str, float]]) -> "Weights":
        return cls(**{name: tuple(weights.values()) for name, weights in models.items()})


def log_odds(weights: Sequence[float], features: Sequence[float]) -> float:
    total: float = sum(map(mul, weights, features))
    return total


SHIPPED = Weights.of(json.loads(FILE.read_bytes()))
