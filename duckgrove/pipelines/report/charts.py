"""Charts, drawn by matplotlib as inline SVG. The browser sets the text, in its own fonts."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import groupby
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import dates, style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row

# The same as in page.css, whose legends stand for these lines.
_INK, _MUTED, _RULE, _ACCENT, _ALERT = "#22302b", "#5f6d67", "#e1e6e2", "#17745a", "#b4491f"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "duckgrove",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": _RULE,
    "axes.labelcolor": _MUTED,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "ytick.left": False,
}


def forecast(actuals: Sequence[Row], forecasts: Sequence[Row], say: Language) -> Markup:
    """Draw `actual` by `day`, and each `origin`'s `forecast` between `lower` and `upper`."""
    with _axes(9.6, 2.5) as axes:
        for _, rows in groupby(forecasts, lambda row: row.origin):
            days, middle, lower, upper = _daily(list(rows), "forecast", "lower", "upper")
            axes.fill_between(days, lower, upper, color=_ACCENT, alpha=0.16, linewidth=0)
            # A day between two closed ones has no width to fill.
            axes.vlines(days, lower, upper, color=_ACCENT, alpha=0.16)
            axes.plot(days, middle, "o-", color=_ACCENT, linewidth=1.8, markersize=3)
        if actuals:
            axes.plot(*_daily(actuals, "actual"), "o-", color=_INK, linewidth=1, markersize=2)
        first, last = axes.get_xlim()
        axes.set_xlim(first + (last - first) * 0.035, last - (last - first) * 0.035)
        axes.xaxis.set_major_locator(
            dates.WeekdayLocator(dates.MO, interval=int(last - first) // 90 + 1)
            if last - first > 14
            else dates.DayLocator()
        )
        axes.xaxis.set_major_formatter(lambda x, _: say.short_date(dates.num2date(x)))
        axes.set_ylim(min(0, axes.dataLim.y0), max(1, axes.dataLim.y1 * 1.06))
        _value_axis(axes)
        return _svg(axes)


def heat_map(trials: Sequence[Row], say: Language) -> Markup:
    """Draw one stage of the forest search, with a ring on the winner."""
    trees = sorted({trial.n_estimators for trial in trials})
    features = sorted({trial.max_features for trial in trials})
    errors = np.full((len(trees), len(features)), np.nan)
    with _axes(4.7, 2.7) as axes:
        for trial in trials:
            row, column = trees.index(trial.n_estimators), features.index(trial.max_features)
            errors[row, column] = trial.rmse
            if trial.is_best:
                axes.plot(column, row, "o", color="none", mec="white", mew=2, markersize=9)
        # A few very bad forests would otherwise leave all the good ones one colour.
        worst = np.nanpercentile(errors, 80)
        mesh = axes.pcolormesh(
            range(len(features)), range(len(trees)), errors, cmap="YlGn_r", vmax=worst
        )
        scale = axes.figure.colorbar(mesh, ticks=ticker.MaxNLocator(5), extend="max")
        scale.outline.set_visible(False)
        for axis, values in ((axes.xaxis, features), (axes.yaxis, trees)):
            step = len(values) // 12 + 1
            axis.set_ticks(range(0, len(values), step), map(str, values[::step]))
        axes.set_xlabel(say("Features tried at each split", "每次分裂的候选特征数"))
        axes.set_ylabel(say("Trees", "树的数量"))
        return _svg(axes)


def nutrition(nutrients: Sequence[Row], say: Language) -> Markup:
    """Draw each nutrient's share of need: the `median` child, and the `least` to the `most`."""
    with _axes(9.6, 0.5 + 0.21 * len(nutrients)) as axes:
        places = range(len(nutrients))
        colours = [_ACCENT if row.met == row.children else _ALERT for row in nutrients]
        least, median, most = (_column(nutrients, name) for name in ("least", "median", "most"))
        axes.axvline(1, color=_INK, linewidth=1)
        axes.hlines(places, least, most, colors=colours, alpha=0.3, linewidth=7)
        axes.scatter(median, places, c=colours, s=26, zorder=3)
        axes.set_yticks(places, [say.term(row.nutrient) for row in nutrients], color=_INK)
        axes.set(xlim=(0, None), ylim=(len(nutrients) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
        axes.grid(axis="x")
        return _svg(axes)


def convergence(generations: Sequence[Row], say: Language) -> Markup:
    """Draw the mean `error` by `generation`, between `lowest_error` and `highest_error`."""
    with _axes(9.6, 2.2) as axes:
        steps, mean, low, high = (
            _column(generations, name)
            for name in ("generation", "error", "lowest_error", "highest_error")
        )
        axes.fill_between(steps, low, high, color=_ACCENT, alpha=0.16, linewidth=0)
        axes.plot(steps, mean, color=_ACCENT, linewidth=1.8)
        axes.set(xlabel=say("Generation", "代数"), ylabel=say("Error", "误差"), ylim=(0, None))
        axes.margins(x=0.01)
        _value_axis(axes)
        return _svg(axes)


def _daily(rows: Sequence[Row], *names: str) -> list[Any]:
    """Return every day of the span, and columns in which a closed day breaks the line."""
    offsets = [(row.day - rows[0].day).days for row in rows]
    columns = np.full((len(names), offsets[-1] + 1), np.nan)
    columns[:, offsets] = [_column(rows, name) for name in names]
    return [[rows[0].day + timedelta(days) for days in range(offsets[-1] + 1)], *columns]


def _column(rows: Sequence[Row], name: str) -> NDArray[np.float64]:
    return np.array([getattr(row, name) for row in rows], dtype=float)


def _value_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.12g}")
    axes.grid(axis="y")


@contextmanager
def _axes(width: float, height: float) -> Iterator[Axes]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # matplotlib only measures the text, so its own font need not have Chinese.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure(figsize=(width, height), layout="constrained").subplots()


def _svg(axes: Axes) -> Markup:
    figure, out = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(out, format="svg", transparent=True, metadata=unsigned)
    svg = out.getvalue()
    # Every chart numbers its groups alike, and a page's ids must differ.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
