"""Tables as text and as files. Users' names stay text in every format."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gym_nmrdp.formats.files import replacing
from gym_nmrdp.formats.log_file.labels import to_cell

_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "#$%&_{}"}
    | {symbol: "{" + symbol + "}" for symbol in "[]*"}  # after a line break these would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text, with each interval beside its estimate."""
    text = table.drop(columns=[name for name in ("version",) if name in table and (table[name] == "").all()]).map(
        _rounded
    )
    for name in [name for name in table if f"{name} low" in table]:
        ends = " [" + text.pop(f"{name} low") + ", " + text.pop(f"{name} high") + "]"
        text[name] += ends.replace(" [-, -]", "")
    return text


def write_table(table: pd.DataFrame, stem: Path) -> None:
    """CSV with all the digits, and Markdown and LaTeX rounded."""
    write_csv(table, stem.with_suffix(".csv"))
    text = for_reading(table)
    rows = [list(text.columns), *text.to_numpy().tolist()]
    markdown = ["| " + " | ".join(re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", x) for x in row) + " |" for row in rows]
    write_text("\n".join([markdown[0], "| --- " * len(rows[0]) + "|", *markdown[1:], ""]), stem.with_suffix(".md"))
    latex = [" & ".join(x.translate(_LATEX) for x in row) + r" \\" for row in rows]
    sides = "".join("r" if pd.api.types.is_numeric_dtype(table[name]) else "l" for name in text)
    lines = (
        rf"\begin{{tabular}}{{{sides}}}",
        r"\hline",
        latex[0],
        r"\hline",
        *latex[1:],
        r"\hline",
        r"\end{tabular}",
        "",
    )
    write_text("\n".join(lines), stem.with_suffix(".tex"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    cells = table.map(lambda cell: to_cell(cell) if isinstance(cell, str) else cell)
    write_text(cells.to_csv(index=False, lineterminator="\n"), path)


def write_text(text: str, path: Path) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def file_stem(title: str) -> str:
    """Safe on any file system, and different for different titles."""
    words = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:80]
    return f"{words}-{hashlib.sha256(title.encode()).hexdigest()[:6]}"


def _rounded(cell: Any) -> str:
    """Three significant digits, or all the whole ones."""
    if isinstance(cell, str):
        return " ".join(cell.split()) or "-"
    return "-" if np.isnan(cell) else f"{cell:,.0f}" if 100 <= abs(cell) < 1e9 else f"{cell:.3g}"
