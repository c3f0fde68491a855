"""The picture of a run."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

from device_farm.store.atomic import write_file
from flywheel.running.history import Turn

_SUCCESS = {
    "held_out_success": ("all", "#1f2937", "-"),
    "clean_success": ("clean", "#2563eb", "-"),
    "anomalous_success": ("with an anomaly or obstacle", "#ea580c", "-"),
    "unseen_wording_success": ("unseen wordings", "#ea580c", ":"),
    "unseen_template_success": ("unseen templates", "#2563eb", ":"),
}


def draw_chart(turns: Sequence[Turn], path: Path) -> Path:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    def series(field: str) -> list[float]:
        return [math.nan if getattr(turn, field) is None else getattr(turn, field) for turn in turns]

    figure = Figure(figsize=(11, 4.4), dpi=110, layout="constrained")
    model, bench = figure.subplots(1, 2)
    numbers = [turn.turn for turn in turns]
    for field, (label, colour, style) in _SUCCESS.items():
        if any(getattr(turn, field) is not None for turn in turns):
            model.plot(numbers, series(field), style, marker="o", color=colour, label=label, clip_on=False)
    model.set(title="Held-out success", xlabel="turn", ylim=(0, 1))
    model.yaxis.set_major_formatter(PercentFormatter(1))
    if model.lines:
        model.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, frameon=False)

    bars = bench.bar([turn.round for turn in turns], series("round_difficulty"), color="#94a3b8", width=0.6)
    bench.bar_label(bars, ["" if t.round_success is None else f"{t.round_success:.0%} passed" for t in turns])
    bench.set(title="Benchmark difficulty", xlabel="round", ylabel="points a task")
    for axes in (model, bench):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    write_file(path, image.getvalue())
    return path
