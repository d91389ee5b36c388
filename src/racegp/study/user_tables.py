"""A user's table as a study's problem."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from racegp.data.encoding import encode
from racegp.data.learning import learn_inputs
from racegp.data.problems import Dataset
from racegp.data.selection import select
from racegp.data.table import read_table


def read_user_table(source: Mapping[str, Any]) -> tuple[Dataset, list[str]]:
    """The table's rows, and notices about how it was read."""
    reading = {name: source[name] for name in ("sheet", "missing", "decimal", "header", "encoding")}
    choosing = {name: source[name] for name in ("columns", "drop", "categories", "group", "markers")}
    chosen = select(read_table(source["path"], expected=[source["target"]], **reading), source["target"], **choosing)
    inputs, _, notices = learn_inputs(chosen.X, markers=source["markers"], keep=source["columns"])
    # Gaps stay open until the rows are split, so that no test row has a say in what fills them.
    unfilled = replace(inputs, columns=tuple(replace(column, fill=math.nan) for column in inputs.columns))
    matrix, gaps = encode(unfilled, chosen.X, training=True)
    filled = encode(inputs, chosen.X, training=True)[1]
    notices = [notice for notice in notices if notice not in filled]
    notices += [notice.replace("filled with nan.", "filled with the training rows' median.") for notice in gaps]
    names = [item.name for item in inputs.flat]
    return Dataset(matrix, chosen.y, names, chosen.target, chosen.groups), chosen.notices + notices
