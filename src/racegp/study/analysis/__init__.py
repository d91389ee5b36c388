"""From a study's cells to its statistics, tables, figures and report."""

from racegp.study.analysis.report import write_analysis

__all__ = ["write_analysis"]
