"""One HTML page that needs no other file, and its tables as CSV and LaTeX."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

from thermdata.curate.intervals import LEVEL
from thermdata.curate.scores import CONVENTION
from thermdata.media.overlay import data_uri, drawn
from thermdata.support.files import replacing
from thermdata.support.tables import write_csv
from thermdata.train.files import DETAILS
from thermdata.train.study.charts import charts
from thermdata.train.study.plan import REPORT, Arm
from thermdata.train.study.results import Results
from thermdata.train.study.tables import arm_rows, tables

_SHOWN = 4


def write_report(results: Results) -> Path:
    path, both = results.plan.folder / REPORT, tables(results)
    path.parent.mkdir(exist_ok=True)
    for name, (numbers, shown) in both.items():
        write_csv(numbers, path.with_name(f"{name}.csv"))
        path.with_name(f"{name}.tex").write_text(_latex(shown), "utf-8")
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = pages.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        plan=results.plan,
        results=results,
        began=datetime.fromtimestamp(results.plan.created),
        arms=arm_rows(results),
        tables={name: shown for name, (_, shown) in both.items()},
        charts=charts(results),
        pictured=_pictured(results),
        details=[json.loads((trial.folder / DETAILS).read_bytes()) for trial in results.tested],
        level=LEVEL,
        convention=CONVENTION,
    )
    with replacing(path) as partial:
        partial.write_text(page, "utf-8")
    return path


def _latex(table: pd.DataFrame) -> str:
    """Write a booktabs table. Braces keep a row that begins with [ or * from being read as part of the line break."""
    style = table.astype(str).style.hide().format("{{{}}}", escape="latex").format_index(escape="latex", axis=1)
    return str(style.to_latex(hrules=True, column_format="l" + "r" * (table.shape[1] - 1)))


def _pictured(results: Results) -> dict[str, Any] | None:
    """The best and the worst frames of the arm with the highest OKS, by its first finished run."""

    def oks(arm: Arm) -> float:
        return figure.estimate.value if (figure := results.metric(arm, "oks")) else -1

    arm = max(results.plan.arms, key=oks)
    trial = next((trial for trial in arm.trials if trial in results.tested), None)
    if trial is None:
        return None
    scores = results.tested[trial].scores
    ranked = sorted((row for row, one in enumerate(scores) if one.oks is not None), key=lambda r: scores[r].oks or 0)

    def tiles(rows: Sequence[int]) -> list[dict[str, Any]]:
        pairs = [(results.examples[row], scores[row]) for row in rows[:_SHOWN]]
        return [
            {
                "uri": data_uri(drawn(example.path, example.people, score.predictions)),
                "oks": score.oks,
                "name": example.origin,
            }
            for example, score in pairs
        ]

    return {"arm": arm.label, "run": trial.folder.name, "Best": tiles(ranked[::-1]), "Worst": tiles(ranked)}
