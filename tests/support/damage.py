"""Good inputs with random damage. The examples are the same in each run, unless `FUZZ` asks for that many new ones."""

import copy
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    max_examples=int(os.environ.get("FUZZ", "100")),
    derandomize="FUZZ" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

SPLINTERS = [
    *(bytes([byte]) for byte in b"\x00\xff\r\n\t \"'\\{}[],:=#-09"),
    *(
        b"\xef\xbb\xbf",
        b"\\ud800",
        b"\\u0000",
        "\u2028²٣".encode(),
        b"null",
        b"1e999",
        b"NaN",
        b"9" * 5000,
        b"[" * 3000,
    ),
]
ODD = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        2**63,
        10**400,
        1e308,
        "",
        " ",
        "x",
        "\x00",
        "\ud800",
        "²",
    ),
    "x" * 5000,
    *(
        "0001-01-01T00:00:00+23:00",
        "9999-12-31T23:59:59-23:00",
        "2026-06-01T09:00:00",
        [],
        [None],
        ["x"],
        {},
        {"x": {}},
    ),
]


@st.composite
def damaged(draw, *samples):
    """One of these byte strings, with up to three places overwritten."""
    content = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(content) + 1)))
        end = start + draw(st.sampled_from([0, 0, 1, 2, 8, len(content)]))
        content = content[:start] + draw(st.sampled_from([b"", *SPLINTERS])) + content[end:]
    return content


def _slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


@st.composite
def altered(draw, document):
    """The JSON document with one or two of its values replaced."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(1, 2))):
        holder, key = draw(st.sampled_from(list(_slots(document))))
        holder[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
    return document


def spliced(*pieces, most=30):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)
