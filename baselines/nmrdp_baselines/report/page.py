"""The report: one page that needs no other file, with its figures and tables also on their own."""

import base64
from concurrent.futures import BrokenExecutor
from functools import partial
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
import pandas as pd
from threadpoolctl import threadpool_limits

from gym_nmrdp.formats.files import unclaimed
from nmrdp_baselines.experiment.workers import process_pool
from nmrdp_baselines.report import export, figures, scaling, tables
from nmrdp_baselines.report.frame import PROBLEM, problem_title
from nmrdp_baselines.report.ranking import write_ranking
from nmrdp_baselines.report.slim_font import quick_families
from nmrdp_baselines.report.style import Choices, Look, looks, save

OUR_PAGE = r'<link rel="icon" href="data:,">\s<title>Regret report: '
USUAL = Choices()
MAX_RANKS_DRAWN = 100
PROBLEMS_PER_WORKER = 2  # starting a worker takes about as long as drawing these


class Section(NamedTuple):
    title: str
    stem: str  # of its files
    pictures: list[str]  # PNGs in base 64
    table: pd.DataFrame
    pairs: pd.DataFrame | None = None


def write_report(runs: pd.DataFrame, folder: Path, workers: int = 1, choices: Choices = USUAL) -> Path:
    for name in ("figures", "tables"):
        (folder / name).mkdir(exist_ok=True)
    problems, rankings = _sections(runs, folder, workers, choices)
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
        inches=choices.width,
        all_pairs_up_to=tables.ALL_PAIRS_UP_TO,
    )
    path = unclaimed(folder / "report.html", OUR_PAGE)
    export.write_text(text, path)
    return path


def _sections(
    runs: pd.DataFrame, folder: Path, workers: int, choices: Choices
) -> tuple[list[Section], list[Section | None]]:
    """Nearly all the time goes into drawing, so helpers share out the problems."""
    style, overall = looks(runs), list[Section | None]()
    if figures.is_scaling(choices.against):
        column = scaling.column_for(runs, str(choices.against))
        overall += [
            _scaling(name, own, style, folder, choices._replace(against=column))
            for name, own in scaling.families(runs, column)
        ]
        choices = choices._replace(against=None)
    problem = partial(_problem, style=style, folder=folder, choices=choices)
    groups = [own for _, own in runs.groupby(PROBLEM, sort=False)]
    rankings = (_ranking(own, folder, choices) for _, own in runs.groupby(["feedback", "noise"]))
    helpers = min(workers - 1, len(groups) // PROBLEMS_PER_WORKER - 1)
    if helpers < 1:
        return list(map(problem, groups)), [*overall, *rankings]
    pool = process_pool(helpers)
    try:
        sent = [pool.submit(problem, own) for own in groups]
        overall += rankings
        here = {i: problem(groups[i]) for i in reversed(range(len(sent))) if sent[i].cancel()}  # from the far end
        return [here.get(i) or future.result() for i, future in enumerate(sent)], overall
    except BrokenExecutor:
        raise OSError("a process that was drawing the report died. With --jobs 1 it needs less memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _problem(runs: pd.DataFrame, style: dict[str, Look], folder: Path, choices: Choices) -> Section:
    title = problem_title(*runs[PROBLEM].iloc[0])
    stem = export.file_stem(title)
    with threadpool_limits(1):  # idle BLAS threads spin, and would take the other workers' cores
        agents, pairs = tables.agent_table(runs), tables.paired_table(runs)
        pictures = _pictures(runs, style, title, folder, choices)
    export.write_table(agents, folder / "tables" / stem)
    if len(pairs):
        export.write_table(pairs, folder / "tables" / f"{stem}-pairs")
    return Section(title, stem, pictures, export.for_reading(agents), export.for_reading(pairs))


def _scaling(family: str, runs: pd.DataFrame, style: dict[str, Look], folder: Path, choices: Choices) -> Section:
    title = f"Regret against {choices.against}" + f", {family}" * bool(family)
    stem, table = export.file_stem(title), tables.scaling_table(runs, str(choices.against))
    export.write_table(table, folder / "tables" / stem)
    return Section(title, stem, _pictures(runs, style, title, folder, choices), export.for_reading(table))


def _pictures(runs: pd.DataFrame, style: dict[str, Look], title: str, folder: Path, choices: Choices) -> list[str]:
    pictures = []
    for number, own in enumerate(figures.rows_of(runs, style), 1):
        png, pdf = _figure_paths(folder, export.file_stem(title) + f"-{number}" * (number > 1))
        with matplotlib.rc_context({"font.family": quick_families()}):
            save(figures.paper_figure(*figures.lines_of([("", own)], style), title, choices), png, pdf)
        pictures.append(_encoded(png))
    return pictures


def _ranking(runs: pd.DataFrame, folder: Path, choices: Choices) -> Section | None:
    title = f"Ranking, {runs['feedback'].iloc[0]} feedback, noise {runs['noise'].iloc[0]:.12g}"
    if (table := tables.ranking_table(runs)).empty:
        return None
    stem, pictures = export.file_stem(title), []
    export.write_table(table, folder / "tables" / stem)
    if 0 < table["rank"].count() <= MAX_RANKS_DRAWN:
        png, pdf = _figure_paths(folder, stem)
        write_ranking(table, title, choices, png, pdf)
        pictures.append(_encoded(png))
    return Section(title, stem, pictures, export.for_reading(table))


def _figure_paths(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / "figures" / f"{stem}.png", folder / "figures" / f"{stem}.pdf"


def _encoded(picture: Path) -> str:
    return base64.b64encode(picture.read_bytes()).decode()
