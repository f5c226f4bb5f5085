"""Masking secrets in text that is made to be slow."""

from bench.harness import COPY, Outcome
from thespider.formats.secrets.masking import mask

HOSTILE = (
    "eyJ",
    "password=",
    "password=a.b(",
    'secret="\\',
    "://a:",
    "key: ",
    "-----BEGIN " + "PRIVATE KEY-----",
    "aB1",
)


def measure(bench):
    for piece in HOSTILE:
        text = piece * (1_000_000 // len(piece))
        bench.time(
            f"Mask 1 MB of `{piece}`",
            lambda text=text: Outcome(mask(text).encode(), len(text)),
            COPY,
            once=True,
            here=True,
        )
