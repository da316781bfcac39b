"""`nmrdp learn`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from gym_nmrdp import checks, read_log, read_pairs, write_machine
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.formats.files import unclaimed
from nmrdp_baselines.commands.terminal import messages, output, parse_options, print_table, split_names
from nmrdp_baselines.extras import require
lazy from gym_nmrdp.rendering.pictures import draw_machine
lazy from nmrdp_agents.inference.rounds import Standing
lazy from nmrdp_baselines.learning import holdout
lazy from nmrdp_baselines.learning.holdout import Comparison

MODELS = ("machine", "skip", "instance", "embedding")
LISTED_LABELS, QUIET_SECONDS = 20, 3.0


def learn(  # noqa: PLR0913 - each is a flag
    log: Annotated[Path, typer.Argument(help="Episodes: CSV, JSON Lines, Parquet or an Abbadingo sample.")],
    out: Annotated[Path, typer.Option(help="The file to write. A machine is also drawn beside it, as a .png.")],
    model: Annotated[str, typer.Option(help="machine, or an LSTM model: skip, instance or embedding.")] = "machine",
    features: Annotated[str, typer.Option(help="For an LSTM model, columns of real numbers to read: x,y")] = "",
    max_states: Annotated[int, typer.Option(help="The most states that a machine may have.")] = 16,
    seed: int = 0,
    column: Annotated[list[str] | None, typer.Option(help="A column's name, as in episode=run. Repeatable.")] = None,
    propositions: Annotated[str, typer.Option(help="Boolean columns that make up the label: a,b")] = "",
    skip_unscored: Annotated[bool, typer.Option("--skip-unscored", help="Leave out episodes with no score.")] = False,
    link: Annotated[str | None, typer.Option(help="identity, or logistic for scores with two values.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="A table of compared episodes, in place of scores.")] = None,
) -> None:
    """Fit a reward machine or an LSTM model to logged episodes, and say whether history matters."""
    picture = out.with_suffix(".png")
    if checks.choice("model", model, MODELS) != "machine":
        if pairs or link:
            raise checks.InputError("--pairs and --link are for a machine, not for an LSTM model")
        require("deep", f"--model {model}")
    elif split_names(features):
        raise checks.InputError("a machine reads only labels, so --features needs an LSTM model, such as --model skip")
    checks.integer("seed", seed, 0)
    inputs = {log.resolve(), (pairs or log).resolve()}
    if out.is_dir() or not out.parent.is_dir() or out == picture or inputs & {out.resolve(), picture.resolve()}:
        raise checks.InputError(f"--out {out} must be a file in an existing folder, and neither the log nor a .png")

    episodes = read_log(
        log,
        split_names(features),
        columns={role: split_names(names) for role, names in parse_options(column, str).items()},
        propositions=split_names(propositions),
        skip_unscored=skip_unscored and not pairs,
        scored=not pairs,
    )
    compared = read_pairs(pairs, episodes.names) if pairs else None
    names = list(map(label_name, episodes.alphabet))
    listed = ", ".join(names[:LISTED_LABELS]) + ", ..." * (len(names) > LISTED_LABELS)
    output.print(f"{len(episodes.words):,} episodes, {sum(map(len, episodes.words)):,} steps, labels: {listed}")
    if compared:
        output.print(f"{len(compared[1]):,} pairs, with {(compared[1] == 0.5).sum():,} tied")
    if model == "machine":
        found = holdout.compare_machine(episodes, seed, max_states, link, compared, _Progress())
        write_machine(found.model, out, episodes.alphabet)
        picture = unclaimed(picture)
        draw_machine(found.model, picture, episodes.alphabet)
        fitted, written = f"machine, {_states(found.model.n_states)}", f"{out} and {picture}"
    else:
        found = holdout.compare_network(episodes, seed, model)
        found.model.save(out)
        fitted, written = f"{model} model", str(out)

    _print_verdict(found, fitted, "pairs" if pairs else "episodes")
    if found.limited:
        output.print(
            f"The limit of {_states(max_states)} may have stopped the search. A higher --max-states may do better."
        )
    if pairs:
        output.print("Comparisons fix a machine's totals only up to a shift and a scale. These are in log odds.")
    elif found.link == "logistic":
        output.print("The link is logistic: the machine's total is the log odds of the higher score.")
    output.print(f"Wrote {written}", soft_wrap=True)


def _states(count: int) -> str:
    return f"{count} state" + "s" * (count > 1)


class _Progress:
    """Says how the search stands, at most every few seconds."""

    def __init__(self) -> None:
        self._said = time.monotonic()

    def __call__(self, standing: Standing) -> None:
        if time.monotonic() > self._said + QUIET_SECONDS:
            messages.print(f"Searching: after round {standing.rounds}, the best machine has {_states(standing.states)}")
            self._said = time.monotonic()


def _print_verdict(found: Comparison, fitted: str, held_out: str) -> None:
    errors = {"the mean score": found.constant, "Markov": found.markov, fitted: found.learned}
    rows = ((name, f"{squares.mean():.4g}") for name, squares in errors.items())
    print_table(f"On {len(found.learned):,} held-out {held_out}", ("model", "mean squared error"), rows)
    gain = "memory lowers the error by {:.3g} (standard error {:.2g})".format(*found.gain)
    if found.history_matters:
        output.print(f"History matters: {gain}.")
    elif found.promising:
        output.print(f"History may matter: {gain}. More episodes would settle it.")
    else:
        output.print("No evidence that history matters: memory does not clearly lower the error.")
