"""One HTML page that needs no other file. Beside it, its tables as CSV and LaTeX, and its figures."""

import base64
from datetime import datetime
from pathlib import Path

import pandas as pd
from jinja2 import Environment, StrictUndefined

from thermdata.curate.intervals import LEVEL
from thermdata.curate.scores import CONVENTION
from thermdata.media.overlay import data_uri
from thermdata.support.files import replacing
from thermdata.support.tables import write_csv
from thermdata.train.files import read_details
from thermdata.train.study.charts import write_figures
from thermdata.train.study.pictures import picture
from thermdata.train.study.plan import REPORT
from thermdata.train.study.results import Results
from thermdata.train.study.tables import tables


def write_report(results: Results) -> Path:
    path, both = results.plan.folder / REPORT, tables(results)
    path.parent.mkdir(exist_ok=True)
    for name, (numbers, shown) in both.items():
        write_csv(numbers, path.with_name(f"{name}.csv"))
        path.with_name(f"{name}.tex").write_text(_latex(shown), "utf-8")
    pictured = picture(results)
    charts = [path.with_name(f"{name}.svg") for name in write_figures(results, pictured, path.parent)]
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = pages.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        plan=results.plan,
        results=results,
        began=datetime.fromtimestamp(results.plan.created),
        tables={name: shown for name, (_, shown) in both.items()},
        charts={one.stem: f"data:image/svg+xml;base64,{base64.b64encode(one.read_bytes()).decode()}" for one in charts},
        pictured=pictured,
        data_uri=data_uri,
        details=[read_details(trial.folder) for trial in results.tested],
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
