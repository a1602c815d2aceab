"""Draws plots: as small images that a page can lay out, or as one figure for a paper's column."""

import base64
import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from cocogen_tasks.core.errors import require_extra
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.report.plot_kinds import Panel, Plot
from cocogen_tasks.report.tables import visible

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")  # Okabe and Ito's
_MORE_COLOURS = (
    "#332288",
    "#882255",
    "#999933",
    "#44aa99",
    "#aa4499",
    "#117733",
    "#cc6677",
    "#661100",
    "#6699cc",
    "#000000",
)  # Tol's
#: Each with the character that looks like it.
_MARKERS = {"o": "●", "s": "■", "D": "◆", "^": "▲", "v": "▼", "P": "✚", "*": "★", "X": "✖"}
_STYLE = {
    "text.parse_math": False,  # a `$` in a model's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "cocogen",
    "pdf.fonttype": 42,  # which publishers ask for
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_STANDINGS = {
    "recommended": ("#009e73", "*"),
    "best": ("#009e73", "D"),
    "contender": ("#0072b2", "o"),
    "beaten": ("#d55e00", "X"),
}
_DOTTED = {"color": "#777777", "linestyle": ":", "linewidth": 1.2}
_FLOOR = "best floor (no model)"
COLUMN_INCHES = 3.3
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FILE_KINDS = tuple(_METADATA)
FORMAT_VERSION = 1
Looks = dict[str, tuple[str, str]]


@dataclass(frozen=True)
class PageImages:
    #: Each panel's description, and the `data:` address of its image.
    panels: list[tuple[str, str]]
    #: Each line's name, colour and sign. It is text in the page, so that long names wrap.
    legend: list[tuple[str, str, str]]


def page_images(plot: Plot) -> PageImages:
    looks, images = _looks(plot), []
    for panel in plot.panels:
        width, height = (4.6, 0.9 + _height_of_rows(panel) * 1.4) if plot.x_axis == "rows" else (3.5, 2.7)
        with _figure(width, height, font_size=10) as figure:
            _draw(figure.add_subplot(), plot, panel, looks)
            address = f"data:image/svg+xml;base64,{base64.b64encode(_saved(figure, 'svg')).decode()}"
        images.append((f"{panel.title}: {panel.y_label} by {panel.x_label or 'format'}", address))
    return PageImages(images, [(name, colour, _MARKERS[marker]) for name, (colour, marker) in looks.items()])


def _height_of_rows(panel: Panel) -> float:
    return max(0.14 * len(panel.categories), 0.06 * len(panel.points))


def paper_figure(plot: Plot, kind: str) -> bytes:
    looks = _looks(plot)
    columns = 1 if len(plot.panels) == 1 or plot.x_axis == "rows" else 2
    rows = -(-len(plot.panels) // columns)
    labels = {name: textwrap.fill(visible(name), 60) for name in looks}
    legend_columns = 2 if max(map(len, labels.values())) < 26 else 1
    legend_lines = sum(label.count("\n") + 1 for label in labels.values()) + 2
    height = rows * (2.1 if columns == 1 else 1.5)
    if plot.x_axis == "rows":
        height = rows * (0.6 + max(map(_height_of_rows, plot.panels)))
    height += 0.135 * legend_lines / legend_columns
    with _figure(COLUMN_INCHES, height, font_size=7 if columns == 1 else 6) as figure:
        from matplotlib.lines import Line2D

        handles: dict[str, Any] = {
            name: Line2D([], [], color=colour, marker=marker, linestyle="none", markersize=4)
            for name, (colour, marker) in looks.items()
        }
        for position, panel in enumerate(plot.panels, 1):
            handles |= _draw(figure.add_subplot(rows, columns, position), plot, panel, looks)
        texts = [f" {labels.get(name, name)}" for name in handles]  # matplotlib hides a label that starts with `_`
        figure.legend(list(handles.values()), texts, loc="outside lower center", ncols=legend_columns, frameon=False)
        return _saved(figure, kind)


def _looks(plot: Plot) -> Looks:
    """Gives each entry of the legend its colour and its marker."""
    points = [point for panel in plot.panels for point in panel.points]
    if plot.name == "verdict":
        return {name: look for name, look in _STANDINGS.items() if any(point.line == name for point in points)}
    names, formats = sorted({point.line for point in points}), sorted({point.format for point in points} - {""})
    lines = zip(cycle(_COLOURS + _MORE_COLOURS), cycle("o" if formats else _MARKERS), strict=False)
    shapes = {name: ("#999999", marker) for name, marker in zip(formats, cycle(_MARKERS), strict=False)}
    return shapes | dict(zip(names, lines, strict=False))


@contextmanager
def _figure(width: float, height: float, font_size: int) -> Iterator[Any]:
    require_extra("matplotlib", "report", "Plotting")
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({**_STYLE, "font.size": font_size, "axes.titlesize": font_size}):
        yield Figure((width, height), layout="constrained")


def _saved(figure: Any, kind: str) -> bytes:
    image = io.BytesIO()
    metadata = {**_METADATA[kind], "Creator": f"cocogen, format_version {FORMAT_VERSION}"}
    figure.savefig(image, format=kind, dpi=300, metadata=metadata)
    return image.getvalue()


def _draw(axes: Any, plot: Plot, panel: Panel, looks: Looks) -> dict[str, Any]:
    """Gives the legend's entries for its lines of reference."""
    if plot.x_axis == "rows":
        return _draw_rows(axes, panel, looks)
    handles, points = {}, sorted(panel.points, key=lambda point: point.x)
    for (name, form), line in sorted(grouped(points, lambda point: (point.line, point.format)).items()):
        colour, marker = looks[name][0], looks[form or name][1]
        bars = [[abs(point.y - point.interval[end]) if point.interval else 0 for point in line] for end in (0, 1)]
        parts = ([point.x for point in line], [point.y for point in line], bars)
        style = {"linestyle": "-" if plot.is_joined else "none", "linewidth": 1, "markersize": 4}
        axes.errorbar(*parts, color=colour, marker=marker, **style)
    if (floor := _floor_in_view(panel)) is not None:
        handles[_FLOOR] = axes.axhline(floor, **_DOTTED)
    if panel.floors:
        (handles[_FLOOR],) = axes.plot(list(panel.floors), list(panel.floors.values()), **_DOTTED)
    if plot.x_axis == "same":
        ends = (*axes.get_xlim(), *axes.get_ylim())
        handles["equal scores"] = axes.axline((min(ends),) * 2, slope=1, color="#bbbbbb", linewidth=1, zorder=0)
        axes.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
    else:
        _mark_x_axis(axes, plot, panel)
    axes.set(xlabel=panel.x_label, ylabel=_score_label(panel))
    axes.set_title(visible(panel.title).replace(", ", "\n") if len(panel.title) > 20 else visible(panel.title))
    return handles


def _draw_rows(axes: Any, panel: Panel, looks: Looks) -> dict[str, Any]:
    handles = {}
    for name, line in grouped(panel.points, lambda point: point.line).items():
        colour, marker = looks[name]
        bars = [[abs(point.y - point.interval[end]) if point.interval else 0 for point in line] for end in (0, 1)]
        places = [point.y for point in line], [point.x for point in line]
        axes.errorbar(*places, xerr=bars, color=colour, marker=marker, linestyle="none", linewidth=1, markersize=4)
    if panel.margin is not None:
        handles["margin"] = axes.axvline(panel.margin, **_DOTTED)
    elif (floor := _floor_in_view(panel)) is not None:
        handles[_FLOOR] = axes.axvline(floor, **_DOTTED)
    # A long name loses its start, which is its maker's, unless that is all that tells it from another.
    names = list(map(visible, panel.categories))
    ends = [name if len(name) <= 34 else f"…{name[-33:]}" for name in names]
    names = ends if len(set(ends)) == len(set(names)) else [textwrap.fill(name, 40) for name in names]
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=_score_label(panel), ylim=(len(names) - 0.5, -0.5))
    axes.set_title(visible(panel.title), loc="right")
    axes.locator_params("x", nbins=4)
    return handles


def _floor_in_view(panel: Panel) -> float | None:
    """Gives the floor if it is near the scores. A distant one would squeeze them, so the axis only names it."""
    ends = [end for point in panel.points for end in point.interval or (point.y,)]
    reach = max(max(ends) - min(ends), 0.02)
    return (
        panel.floor if panel.floor is not None and min(ends) - reach <= panel.floor <= max(ends) + 4 * reach else None
    )


def _score_label(panel: Panel) -> str:
    is_named = panel.floor is not None and _floor_in_view(panel) is None
    return f"{panel.y_label} (floor {panel.floor:.2f})" if is_named else panel.y_label


def _mark_x_axis(axes: Any, plot: Plot, panel: Panel) -> None:
    from matplotlib import ticker

    places = [point.x for point in panel.points]
    if plot.x_axis == "amounts" and max(places) > 10 * min(places) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(8 if panel.floors else 4, integer=plot.x_axis == "counts"))
