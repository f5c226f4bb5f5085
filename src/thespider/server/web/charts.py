"""Charts as SVG. Positions across are percentages, so a chart fills its box and its text keeps its size."""

import math
from collections.abc import Callable, Mapping, Sequence

import msgspec
from markupsafe import Markup

from thespider.server.web.format import number

Formatter = Callable[[float], str]

# In pixels. The widths are rough.
_TOP = 12
_BOTTOM = 22
_PHONE_WIDTH = 270
_DESK_WIDTH = 760
_LETTER_WIDTH = 6
_LINE_HEIGHT = 12
_LABEL_SHIFTS = (-9, 18, -22, 31)  # the places to try above and below a point

_SERIES_COLOURS = 6
_MAX_AXIS_LABELS = 5


class Point(msgspec.Struct, frozen=True):
    name: str
    x: float
    y: float


class _Label(msgspec.Struct, frozen=True):
    text: str
    x: float
    y: float

    def overlaps(self, other: "_Label", chart_width: int) -> bool:
        needed = len(self.text + other.text) * _LETTER_WIDTH / 2
        return abs(self.y - other.y) < _LINE_HEIGHT and abs(self.x - other.x) * chart_width < needed


def _tag(name: str, content: str = "", **attributes: object) -> Markup:
    written = Markup("").join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), f"{value:.1f}" if type(value) is float else value)
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, content)


def _percent(share: float) -> str:
    return f"{share * 100:.2f}%"


def _ticks(largest: float, least_step: float = 1) -> list[float]:
    """Return round values from zero to at least `largest`."""
    rough = max(largest / 4, least_step)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [step * count for count in range(max(math.ceil(largest / step), 1) + 1)]


def _y_position(share: float, height: int) -> float:
    return _TOP + (height - _TOP - _BOTTOM) * (1 - share)


def _axis_label(text: str, share: float, height: int) -> Markup:
    return _tag("text", text, x=_percent(share), y=height - 4, text_anchor="middle")


def _chart(name: str, height: int, ticks: list[float], write: Formatter, marks: list[Markup]) -> Markup:
    grid = []
    for tick in ticks:
        y = _y_position(tick / ticks[-1], height)
        grid.append(_tag("line", x1=0, x2="100%", y1=y, y2=y))
        grid.append(_tag("text", write(tick), x=-8, y=y + 4, text_anchor="end"))
    drawing = _tag("svg", Markup("").join(grid + marks), height=height, role="img", aria_label=name)
    return _tag("div", drawing, class_="chart")


def bars(
    name: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    write: Formatter = number,
    height: int = 170,
) -> Markup:
    """Draw a stacked bar for each label. A series is coloured by its name if that is a severity, else by its place."""
    totals = [sum(values) for values in zip(*series.values(), strict=True)]
    ticks = _ticks(max(totals, default=0), 1 if write is number else 0.01)
    scale = (height - _TOP - _BOTTOM) / ticks[-1]
    slot = 1 / max(len(labels), 1)
    label_step = math.ceil(len(labels) / _MAX_AXIS_LABELS)
    marks = []
    for index, label in enumerate(labels):
        y = float(height - _BOTTOM)
        boxes = []
        for place, (kind, values) in enumerate(series.items()):
            if size := values[index] * scale:
                y -= size
                box = {"x": _percent((index + 0.15) * slot), "width": _percent(0.7 * slot), "y": y, "height": size}
                boxes.append(_tag("rect", "", class_=f"series-{place % _SERIES_COLOURS}", data_tone=kind, **box))
        figures = ", ".join(f"{write(values[index])} {kind}" for kind, values in series.items() if values[index])
        marks.append(_tag("g", Markup("").join([_tag("title", f"{label}: {figures}"), *boxes])))
        if (len(labels) - 1 - index) % label_step == 0:  # counted from the last bar, which always has its label
            marks.append(_axis_label(label, (index + 0.5) * slot, height))
    return _chart(name, height, ticks, write, marks)


def scatter(
    name: str, points: Sequence[Point], write_x: Formatter, write_y: Formatter = number, height: int = 280
) -> Markup:
    """Draw named points. A name with no free place near its point is left to the tooltip."""
    x_ticks = _ticks(max(point.x for point in points), 0.01)
    y_ticks = _ticks(max(point.y for point in points))
    marks = [_axis_label(write_x(tick), tick / x_ticks[-1], height) for tick in x_ticks]
    placed: list[_Label] = []
    for point in sorted(points, key=lambda point: -point.y):
        x = point.x / x_ticks[-1]
        y = _y_position(point.y / y_ticks[-1], height)
        tooltip = _tag("title", f"{point.name}: {write_x(point.x)}, {write_y(point.y)}")
        marks.append(_tag("circle", tooltip, cx=_percent(x), cy=y, r=5, class_="series-0"))
        candidates = [_Label(point.name.rpartition("/")[2][:30], x, y + shift) for shift in _LABEL_SHIFTS]
        label = _first_free(candidates[:2], placed, _PHONE_WIDTH, height)
        css_class = "name"
        if label is None:
            label = _first_free(candidates, placed, _DESK_WIDTH, height)
            css_class = "name roomy"  # which phones hide
        if label is not None:
            placed.append(label)
            marks.append(_tag("text", label.text, x=_percent(x), y=label.y, class_=css_class, text_anchor="middle"))
    return _chart(name, height, y_ticks, write_y, marks)


def _first_free(candidates: list[_Label], placed: list[_Label], width: int, height: int) -> _Label | None:
    for candidate in candidates:
        is_inside = 0 < candidate.y < height - _BOTTOM
        if is_inside and not any(candidate.overlaps(other, width) for other in placed):
            return candidate
    return None


def meter(parts: Mapping[str, float]) -> Markup:
    """Draw one thin bar of shares, coloured by their names. It only repeats figures that stand beside it."""
    total = sum(parts.values())
    start = 0.0
    pieces = []
    for tone, value in parts.items():
        if value:
            pieces.append(_tag("rect", x=_percent(start), width=_percent(value / total), height="100%", data_tone=tone))
            start += value / total
    return _tag("svg", Markup("").join(pieces), class_="meter", aria_hidden="true")
