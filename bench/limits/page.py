"""The limits as docs/limits.md states them."""

import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text()
_UNITS = {"": 1, " s": 1, " KiB": 1 << 10, " MiB": 1 << 20}

# A row's name ends at its first semicolon.
SIZES = {
    what: int(number.replace(",", "")) * _UNITS[unit]
    for what, number, unit in re.findall(r"^\| ([^|;]+)[^|]* \| ([\d,]+)( \w+)? \|$", PAGE, re.MULTILINE)
}
RATES = {name: int(count) for name, count in re.findall(r"^\| `(\w+)` \|.*\| (\d+) in .* \|$", PAGE, re.MULTILINE)}
