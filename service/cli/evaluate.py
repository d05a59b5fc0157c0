"""`earlyrisk evaluate`: eRisk's measures for decisions files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.model.errors import SettingError

if TYPE_CHECKING:
    from earlyrisk.model.evaluation import Measures
    from earlyrisk.model.evaluation.tables import Table


def evaluate(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="Decisions as JSON Lines, gzipped or not."),
    ],
    labels: Annotated[
        Path, typer.Option(metavar="FILE_OR_CORPUS", help="A labels file, or a labelled corpus.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also write a page with intervals and charts."),
    ] = None,
) -> None:
    """Score decisions with eRisk's measures. Each detector in each file is one run."""
    from earlyrisk.model import evaluation
    from earlyrisk.model.corpus import read_labels

    if report and report.resolve() in {path.resolve() for path in [*files, labels]}:
        raise SettingError(f"--report would overwrite the input {report}; name another file.")
    truth, runs = read_labels(labels), evaluation.read_runs(files)
    results = {name: evaluation.evaluate(run, truth) for name, run in runs.items()}
    if as_json:
        objects = {name: measures.as_json() for name, measures in results.items()}
        typer.echo(json.dumps(objects if len(objects) > 1 else objects.popitem()[1], indent=2))
    else:
        print_tables(results)
    if report:
        from earlyrisk.model.evaluation.report import write_report

        write_report(report, runs, truth)
        typer.echo(f"Wrote {report}", err=True)


def print_tables(results: Mapping[str, "Measures"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from earlyrisk.model.evaluation import tables
    from earlyrisk.model.evaluation.measures import ABSENT_RULE

    # Wider than any table: on a narrow terminal a line wraps, where Rich would cut figures short.
    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    for build in (tables.decision_table, tables.ranking_table, tables.count_table):
        table = build(results)
        titles = ["after"] * bool(table.groups) + [column.title for column in table.columns]
        columns = (Column(title, justify="right") for title in titles)
        view = Table("run", *columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for row in _narrow_rows(table):
            view.add_row(*row)
        console.print(table.title, style="bold")
        console.print(view, "")
    console.print(f"{ABSENT_RULE}\nUnlabelled users are left out.")


def _narrow_rows(table: "Table") -> Iterable[list[str]]:
    """Give each group of columns a row of its own, since side by side they outgrow a terminal."""
    width = len(table.columns)
    for name, cells in table.shown():
        if not table.groups:
            yield [name, *cells]
        for position, group in enumerate(table.groups):
            yield [name, group, *cells[position * width : (position + 1) * width]]
