"""Charts as SVG. Positions across are percentages, so a chart fills its box and its text keeps its size."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from thespider.server.web.format import number

Write = Callable[[float], str]

_TOP, _BOTTOM = 12, 22
_PHONE, _DESK, _LETTER = 270, 760, 6  # widths in pixels, roughly


class Point(NamedTuple):
    name: str
    x: float
    y: float


class _Name(NamedTuple):
    text: str
    x: float
    y: float

    def covers(self, other: "_Name", width: int) -> bool:
        return abs(self.y - other.y) < 12 and abs(self.x - other.x) * width < len(self.text + other.text) * _LETTER / 2


def _tag(name: str, content: str = "", **attributes: object) -> Markup:
    written = Markup("").join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), f"{value:.1f}" if type(value) is float else value)
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, content)


def _across(share: float) -> str:
    return f"{share * 100:.2f}%"


def _ticks(largest: float, least_step: float = 1) -> list[float]:
    """Round values from zero to at least `largest`."""
    rough = max(largest / 4, least_step)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [step * count for count in range(max(math.ceil(largest / step), 1) + 1)]


def _chart(name: str, height: int, ticks: list[float], write: Write, marks: list[Markup]) -> Markup:
    grid = []
    for tick in ticks:
        y = _TOP + (height - _TOP - _BOTTOM) * (1 - tick / ticks[-1])
        grid += [_tag("line", x1=0, x2="100%", y1=y, y2=y), _tag("text", write(tick), x=-8, y=y + 4, text_anchor="end")]
    drawing = _tag("svg", Markup("").join([*grid, *marks]), height=height, role="img", aria_label=name)
    return _tag("div", drawing, class_="chart")


def bars(
    name: str, labels: Sequence[str], series: Mapping[str, Sequence[float]], write: Write = number, height: int = 170
) -> Markup:
    """Stacked bars, one for each label. A series is coloured by its name if that is a severity, else by its place."""
    totals = [sum(values) for values in zip(*series.values(), strict=True)]
    ticks = _ticks(max(totals, default=0), 1 if write is number else 0.01)
    scale, slot, marks = (height - _TOP - _BOTTOM) / ticks[-1], 1 / max(len(labels), 1), []
    for index, text in enumerate(labels):
        y, stack = float(height - _BOTTOM), []
        for place, (kind, values) in enumerate(series.items()):
            if size := values[index] * scale:
                y -= size
                box = {"x": _across((index + 0.15) * slot), "width": _across(0.7 * slot), "y": y, "height": size}
                stack.append(_tag("rect", "", class_=f"series-{place % 6}", data_tone=kind, **box))
        told = ", ".join(f"{write(values[index])} {kind}" for kind, values in series.items() if values[index])
        marks.append(_tag("g", Markup("").join([_tag("title", f"{text}: {told}"), *stack])))
        if (len(labels) - 1 - index) % math.ceil(len(labels) / 5) == 0:
            marks.append(_tag("text", text, x=_across((index + 0.5) * slot), y=height - 4, text_anchor="middle"))
    return _chart(name, height, ticks, write, marks)


def scatter(name: str, points: Sequence[Point], write_x: Write, write_y: Write = number, height: int = 280) -> Markup:
    """Named points. A name with no free place near its point is left to the tooltip."""
    across = _ticks(max(point.x for point in points), 0.01)
    up = _ticks(max(point.y for point in points))
    marks = [
        _tag("text", write_x(tick), x=_across(tick / across[-1]), y=height - 4, text_anchor="middle") for tick in across
    ]
    names: list[_Name] = []
    for point in sorted(points, key=lambda point: -point.y):
        x, y = point.x / across[-1], _TOP + (height - _TOP - _BOTTOM) * (1 - point.y / up[-1])
        tooltip = _tag("title", f"{point.name}: {write_x(point.x)}, {write_y(point.y)}")
        marks.append(_tag("circle", tooltip, cx=_across(x), cy=y, r=5, class_="series-0"))
        places = [_Name(point.name.rpartition("/")[2][:30], x, y + shift) for shift in (-9, 18, -22, 31)]
        for width, shown in ((_PHONE, "name"), (_DESK, "name roomy")):
            free = (each for each in places[: 2 if width == _PHONE else 4] if 0 < each.y < height - _BOTTOM)
            if found := next((each for each in free if not any(each.covers(other, width) for other in names)), None):
                names.append(found)
                marks.append(_tag("text", found.text, x=_across(x), y=found.y, class_=shown, text_anchor="middle"))
                break
    return _chart(name, height, up, write_y, marks)


def meter(parts: Mapping[str, float]) -> Markup:
    """One thin bar of shares, coloured by their names. It only repeats figures that stand beside it."""
    total, start, pieces = sum(parts.values()), 0.0, []
    for tone, value in parts.items():
        if value:
            pieces.append(_tag("rect", x=_across(start), width=_across(value / total), height="100%", data_tone=tone))
            start += value / total
    return _tag("svg", Markup("").join(pieces), class_="meter", aria_hidden="true")
