"""Measures laid out as in the eRisk overview papers, for the terminal, HTML, CSV and LaTeX."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from earlyrisk.model.evaluation.measures import Measures
from earlyrisk.model.evaluation.ranking import RANKED_AFTER
from earlyrisk.model.tabular import spreadsheet_cell

_LATEX_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


@dataclass(frozen=True)
class Column:
    """`key` is the attribute that the column shows."""

    key: str
    title: str
    digits: int = 3

    def show(self, value: float | None) -> str:
        return "n/a" if value is None else f"{value:.{self.digits}f}"


DECISION_COLUMNS = (
    Column("precision", "P"),
    Column("recall", "R"),
    Column("f1", "F1"),
    Column("erde_5", "ERDE5"),
    Column("erde_50", "ERDE50"),
    Column("latency_tp", "latencyTP", 1),
    Column("speed", "speed"),
    Column("f_latency", "F-latency"),
)
RANKING_COLUMNS = (
    Column("p_at_10", "P@10", 2),
    Column("ndcg_at_10", "NDCG@10", 2),
    Column("ndcg_at_100", "NDCG@100", 2),
)
COUNT_COLUMNS = (
    *(Column(key, key.upper(), 0) for key in ("tp", "fp", "fn", "tn")),
    Column("absent", "never appeared", 0),
    Column("unlabelled", "unlabelled", 0),
    Column("writings", "writings", 0),
)


@dataclass(frozen=True)
class Table:
    """One row a run. With `groups`, the columns repeat under each group's heading."""

    title: str
    columns: tuple[Column, ...]
    rows: Mapping[str, list[float | None]]
    groups: tuple[str, ...] = ()

    @property
    def all_columns(self) -> tuple[Column, ...]:
        return self.columns * max(1, len(self.groups))

    def shown(self) -> Iterator[tuple[str, list[str]]]:
        for name, values in self.rows.items():
            yield name, list(map(Column.show, self.all_columns, values))

    def as_csv(self) -> str:
        """Unrounded, with an empty cell for an undefined value."""
        suffixes = [f" after {group}" for group in self.groups] or [""]
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(["run", *(each.title + end for end in suffixes for each in self.columns)])
        for name, values in self.rows.items():
            writer.writerow([spreadsheet_cell(name), *values])
        return text.getvalue()

    def as_latex(self) -> str:
        """A `tabular` that needs no package."""
        spans = [rf"\multicolumn{{{len(self.columns)}}}{{c}}{{{group}}}" for group in self.groups]
        head = [["", *spans]] if spans else []
        head.append(["Run", *(column.title for column in self.all_columns)])
        # In braces, so that the line break before it cannot take a leading [ or * as its own.
        body = [[f"{{{name.translate(_LATEX_ESCAPES)}}}", *cells] for name, cells in self.shown()]
        lines = [rf"\begin{{tabular}}{{l{'r' * len(self.all_columns)}}}", r"\hline"]
        for part in (head, body):
            lines += [*(" & ".join(row) + r" \\" for row in part), r"\hline"]
        return "\n".join([*lines, "\\end{tabular}\n"])


def decision_table(results: Mapping[str, Measures]) -> Table:
    rows = {name: _values(DECISION_COLUMNS, result) for name, result in results.items()}
    return Table("Decision-based evaluation", DECISION_COLUMNS, rows)


def ranking_table(results: Mapping[str, Measures]) -> Table:
    rows = {
        name: _values(RANKING_COLUMNS, *each.ranking.values()) for name, each in results.items()
    }
    groups = tuple(f"{after} writing{'s' * (after > 1)}" for after in RANKED_AFTER)
    return Table("Ranking-based evaluation", RANKING_COLUMNS, rows, groups)


def count_table(results: Mapping[str, Measures]) -> Table:
    rows = {name: _values(COUNT_COLUMNS, result) for name, result in results.items()}
    return Table("Subjects", COUNT_COLUMNS, rows)


def _values(columns: tuple[Column, ...], *sources: object) -> list[float | None]:
    return [getattr(source, column.key) for source in sources for column in columns]
