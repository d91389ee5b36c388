"""Analyses a finished study: `python -m racegp.study.analysis FOLDER`."""

import sys

from racegp.study.analysis import write_analysis
from racegp.study.commands import exit_status
from racegp.study.results import load_results


def main(folder: str) -> None:
    write_analysis(load_results(folder))


if __name__ == "__main__":
    sys.exit(exit_status(main))
