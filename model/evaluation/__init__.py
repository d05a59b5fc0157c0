"""eRisk's measures, and the decisions files that they are taken from. Imports no torch."""

from earlyrisk.model.evaluation.alerts import AlertMeasures, measure_alerts
from earlyrisk.model.evaluation.decisions_file import read_decisions, read_runs, write_decisions
from earlyrisk.model.evaluation.measures import Measures, evaluate
from earlyrisk.model.evaluation.ranking import RankingMeasures
from earlyrisk.model.evaluation.runs import Run
from earlyrisk.model.evaluation.thresholds import sweep

__all__ = [
    "AlertMeasures",
    "Measures",
    "RankingMeasures",
    "Run",
    "evaluate",
    "measure_alerts",
    "read_decisions",
    "read_runs",
    "sweep",
    "write_decisions",
]
