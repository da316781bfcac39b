"""The report: one page that needs no other file, with its figures and tables also on their own."""

import base64
from concurrent.futures import BrokenExecutor
from functools import partial
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from threadpoolctl import threadpool_limits

from gym_nmrdp.formats.files import unclaimed
from nmrdp_baselines.experiment.workers import process_pool
from nmrdp_baselines.report import export, figures, tables
from nmrdp_baselines.report.frame import PROBLEM, problem_title

OUR_PAGE = r'<link rel="icon" href="data:,">\s<title>Regret report: '
MAX_RANKS_DRAWN = 100
PROBLEMS_PER_WORKER = 2  # starting a worker takes about as long as drawing these


class Section(NamedTuple):
    title: str
    stem: str  # of its files
    picture: str  # a PNG in base 64, or nothing
    table: pd.DataFrame
    pairs: pd.DataFrame | None = None


def write_report(runs: pd.DataFrame, folder: Path, workers: int = 1) -> Path:
    for name in ("figures", "tables"):
        (folder / name).mkdir(exist_ok=True)
    problems, rankings = _sections(runs, folder, workers)
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(template)
    text = page.render(
        name=folder.resolve().name,
        n_runs=len(runs),
        n_stale=int((runs["version"] != "").sum()),
        rankings=[section for section in rankings if section is not None],
        problems=problems,
        options=runs.drop_duplicates("agent")[["agent", "options"]].sort_values("agent"),
        versions=sorted(set(runs["versions"])),
        all_pairs_up_to=tables.ALL_PAIRS_UP_TO,
    )
    path = unclaimed(folder / "report.html", OUR_PAGE)
    export.write_text(text, path)
    return path


def _sections(runs: pd.DataFrame, folder: Path, workers: int) -> tuple[list[Section], list[Section | None]]:
    """Nearly all the time goes into drawing, so workers share out the problems."""
    problem = partial(_problem, style=figures.looks(runs), folder=folder)
    groups = [own for _, own in runs.groupby(PROBLEM)]
    rankings = (_ranking(own, folder) for _, own in runs.groupby(["feedback", "noise"]))
    workers = min(workers, len(groups) // PROBLEMS_PER_WORKER)
    if workers < 2:
        return list(map(problem, groups)), list(rankings)
    pool = process_pool(workers)
    try:
        problems = pool.map(problem, groups)
        ranked = list(rankings)  # drawn here while the workers start
        return list(problems), ranked
    except BrokenExecutor:
        raise OSError("a process that was drawing the report died. With --jobs 1 it needs less memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _problem(runs: pd.DataFrame, style: dict[str, figures.Look], folder: Path) -> Section:
    title = problem_title(*runs[PROBLEM].iloc[0])
    stem = export.file_stem(title)
    png, pdf = _figure_paths(folder, stem)
    with threadpool_limits(1):  # idle BLAS threads spin, and would take the other workers' cores
        agents, pairs = tables.agent_table(runs), tables.paired_table(runs)
        figures.write_curves(runs, style, png, pdf)
    export.write_table(agents, folder / "tables" / stem)
    if len(pairs):
        export.write_table(pairs, folder / "tables" / f"{stem}-pairs")
    return Section(title, stem, _encoded(png), export.for_reading(agents), export.for_reading(pairs))


def _ranking(runs: pd.DataFrame, folder: Path) -> Section | None:
    title, table = (
        f"Ranking, {runs['feedback'].iloc[0]} feedback, noise {runs['noise'].iloc[0]:.12g}",
        tables.ranking_table(runs),
    )
    if table.empty:
        return None
    stem, picture = export.file_stem(title), ""
    export.write_table(table, folder / "tables" / stem)
    if 0 < table["rank"].count() <= MAX_RANKS_DRAWN:
        png, pdf = _figure_paths(folder, stem)
        figures.write_ranking(table, title, png, pdf)
        picture = _encoded(png)
    return Section(title, stem, picture, export.for_reading(table))


def _figure_paths(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / "figures" / f"{stem}.png", folder / "figures" / f"{stem}.pdf"


def _encoded(picture: Path) -> str:
    return base64.b64encode(picture.read_bytes()).decode()
