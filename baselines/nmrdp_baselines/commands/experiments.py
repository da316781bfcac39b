"""The commands that run agents and report on them."""

import gc
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gym_nmrdp import checks
from gym_nmrdp.formats.files import unclaimed
from nmrdp_baselines.commands.terminal import (
    Task,
    TaskOptions,
    messages,
    output,
    parse_options,
    print_table,
    split_names,
)
from nmrdp_baselines.experiment import cluster, store
from nmrdp_baselines.experiment.experiment_file import read_experiment
from nmrdp_baselines.experiment.jobs import MAX_JOBS, Job, NamedTask, checked_jobs
from nmrdp_baselines.experiment.sweep import Backend, sweep
from nmrdp_baselines.experiment.terms import USUAL_EPISODES, Terms
from nmrdp_baselines.experiment.workers import available_cores, run_locally
lazy from nmrdp_baselines.report import export, figures, frame, page, style, tables

Out = Annotated[Path, typer.Option(help="The results folder. Runs that it already holds are kept.")]
Workers = Annotated[int | None, typer.Option("--jobs", help="Worker processes. Default: one a core.")]


def compare(  # noqa: PLR0913 (one a flag)
    task: Task,
    agents: Annotated[str, typer.Option(help="Names, with any options: ucbvi,oful:constants=theory:delta=0.1")],
    out: Out,
    episodes: int = USUAL_EPISODES,
    seeds: Annotated[int, typer.Option(help="Runs seeds 0 to N - 1.")] = 3,
    feedback: Annotated[str, typer.Option(help="step, trajectory or preference.")] = "step",
    noise: Annotated[float, typer.Option(help="The standard deviation on each reward shown.")] = 0.0,
    workers: Workers = None,
    option: TaskOptions = None,
    *,
    steps: Annotated[int | None, typer.Option(help="A budget of env steps, in place of episodes.")] = None,
    stop_at_terminal: Annotated[bool, typer.Option(help="End trainers' episodes once nothing can change.")] = False,
    reward_range: Annotated[str | None, typer.Option(help="Told in place of the true range: -1,1")] = None,
) -> None:
    """Run agents on one task, and write summary.csv and regret.png."""
    named = NamedTask.make(task, parse_options(option))
    listed = [_parse_agent(text) for text in agents.split(",") if text.strip()]
    if not listed:
        raise checks.InputError("--agents names no agent")
    all_seeds = range(checks.integer("seeds", seeds, 1, MAX_JOBS // len(listed)))
    terms = Terms(
        None if episodes == USUAL_EPISODES else episodes,
        feedback,
        noise,
        steps,
        stop_at_terminal,
        _parse_range(reward_range),
    )
    jobs = [job for agent in listed for job in checked_jobs(named, *agent, terms, all_seeds)]
    _carry_out(jobs, out, _local(workers))


def run(
    experiment: Annotated[Path, typer.Argument(help="An experiment file (TOML).")],
    out: Out,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler, such as tcp://127.0.0.1:8786.")] = None,
    workers: Workers = None,
) -> None:
    """Run a sweep over tasks, agents, settings and seeds, or as much of it as is missing."""
    if scheduler is not None and workers is not None:
        raise checks.InputError("--jobs sets local workers, so it does not go with --scheduler")
    jobs, skipped = read_experiment(experiment)
    for first, *others in skipped.values():
        messages.print(f"skipped: {first}" + f" (and {len(others)} more cases of this agent)" * bool(others))
    with nullcontext(_local(workers)) if scheduler is None else cluster.connected(scheduler, messages) as backend:
        _carry_out(jobs, out, backend)


def report(
    folder: Annotated[Path, typer.Argument(help="A results folder. Its sweep may still be running.")],
    workers: Workers = None,
    agents: Annotated[str | None, typer.Option(help="Only these, with commas between. Default: all.")] = None,
    against: Annotated[str | None, typer.Option(help="steps; or H, S, U or a task's option, to fit a power.")] = None,
    loglog: Annotated[bool, typer.Option(help="Logarithmic axes.")] = False,
    width: Annotated[float, typer.Option(help="Of the figures, in inches. The default is one column.")] = 3.4,
    title: Annotated[bool, typer.Option(help="Whether figures have titles.")] = True,
    per_episode: Annotated[bool, typer.Option(help="Add a panel with each episode's regret.")] = False,
) -> None:
    """Write report.html, with its figures as PNG and PDF and its tables as CSV, Markdown and LaTeX."""
    choices = style.Choices(loglog, against, width, title, per_episode).checked()
    runs = frame.chosen(frame.load_curves(folder), None if agents is None else split_names(agents))
    gc.freeze()  # drawing makes much garbage, and each collection would otherwise scan the libraries and the runs
    with store.locked(folder, "report"):
        written = page.write_report(runs, folder, _worker_count(workers), choices)
    output.print(f"Wrote {written}, {folder / 'figures'} and {folder / 'tables'}", soft_wrap=True)


def _parse_agent(text: str) -> tuple[str, dict[str, Any]]:
    """`name:option=value:...`, where the name may itself be `module:Class`."""
    parts = [part.strip() for part in text.split(":")]
    if "=" in parts[0]:
        raise checks.InputError(f"{text!r} names no agent. Put colons between options: name:this=1:that=2")
    return ":".join(x for x in parts if "=" not in x), parse_options(x for x in parts if "=" in x)


def _parse_range(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        raise checks.InputError(f"--reward-range takes two numbers, such as -1,1, not {text!r}") from None
    return low, high


def _worker_count(workers: int | None) -> int:
    return available_cores() if workers is None else checks.integer("jobs", workers, 1, 4096)


def _local(workers: int | None) -> Backend:
    return partial(run_locally, workers=_worker_count(workers))


def _carry_out(jobs: list[Job], folder: Path, backend: Backend) -> None:
    with store.locked(folder, "sweep"):
        try:
            failures = sweep(
                jobs, folder, backend, messages, partial(_summarise, folder, " so far. The trainers are still running")
            )
        except KeyboardInterrupt:
            messages.print("interrupted. Finished runs are stored, and the same command does the rest")
            raise typer.Exit(130) from None
        except OSError as error:
            messages.print(f"error: cannot go on in {folder}: {error}")
            messages.print("Earlier runs are stored, and the same command does the rest")
            raise typer.Exit(1) from None
        _summarise(folder)
    for failure in failures:
        messages.print(f"failed: {failure}")
    if failures:
        messages.print(f"error: {len(failures):,} runs failed. The same command tries them again")
        raise typer.Exit(1)


def _summarise(folder: Path, remark: str = "") -> None:
    if not store.run_files(folder):
        return
    runs = frame.load_curves(folder)
    summary, picture = unclaimed(folder / "summary.csv", frame.SUMMARY_HEADER), unclaimed(folder / "regret.png")
    export.write_csv(runs.drop(columns="sums"), summary)
    figures.write_curves(runs, style.looks(runs), picture)
    for _, own in runs.groupby(frame.PROBLEM, sort=False):
        table = export.for_reading(tables.agent_table(own).filter(regex="^(?!exponent)"))
        print_table(frame.problem_title(*own[frame.PROBLEM].iloc[0]), table.columns, table.to_numpy())
    output.print(f"Wrote {summary} and {picture}{remark}", soft_wrap=True)
