"""`nmrdp learn`."""

from pathlib import Path
from typing import Annotated

import typer

from gym_nmrdp import checks, read_log, write_machine
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.formats.files import unclaimed
from nmrdp_baselines.commands.terminal import output, print_table
from nmrdp_baselines.extras import require

MODELS = ("machine", "skip", "instance", "embedding")
LISTED_LABELS = 20


def learn(
    log: Annotated[Path, typer.Argument(help="Scored episodes: CSV, JSON Lines or an Abbadingo sample.")],
    out: Annotated[Path, typer.Option(help="The file to write. A machine is also drawn beside it, as a .png.")],
    model: Annotated[str, typer.Option(help="machine, or an LSTM model: skip, instance or embedding.")] = "machine",
    features: Annotated[str, typer.Option(help="For an LSTM model, columns of real numbers to read: x,y")] = "",
    max_states: Annotated[int, typer.Option(help="The most states that a machine may have.")] = 16,
    seed: int = 0,
) -> None:
    """Fit a reward machine or an LSTM model to logged episodes, and say whether history matters."""
    from gym_nmrdp.rendering.pictures import draw_machine
    from nmrdp_baselines.learning import holdout

    columns, picture = [name.strip() for name in features.split(",") if name.strip()], out.with_suffix(".png")
    if checks.choice("model", model, MODELS) != "machine":
        require("deep", f"--model {model}")
    elif columns:
        raise checks.InputError("a machine reads only labels, so --features needs an LSTM model, such as --model skip")
    checks.integer("seed", seed, 0)
    if out.is_dir() or not out.parent.is_dir() or out == picture or log.resolve() in (out.resolve(), picture.resolve()):
        raise checks.InputError(f"--out {out} must be a file in an existing folder, and neither the log nor a .png")

    episodes = read_log(log, columns)
    names = list(map(label_name, episodes.alphabet))
    listed = ", ".join(names[:LISTED_LABELS]) + ", ..." * (len(names) > LISTED_LABELS)
    output.print(f"{len(episodes.words):,} episodes, {sum(map(len, episodes.words)):,} steps, labels: {listed}")
    if model == "machine":
        found = holdout.compare_machine(episodes, seed, max_states)
        write_machine(found.model, out, episodes.alphabet)
        picture = unclaimed(picture)
        draw_machine(found.model, picture, episodes.alphabet)
        fitted, written = f"machine, {found.model.n_states} states", f"{out} and {picture}"
    else:
        found = holdout.compare_network(episodes, seed, model)
        found.model.save(out)
        fitted, written = f"{model} model", str(out)

    errors = {"the mean score": found.constant, "Markov": found.markov, fitted: found.learned}
    rows = ((name, f"{squares.mean():.4g}") for name, squares in errors.items())
    print_table(f"On {len(found.learned):,} held-out episodes", ("model", "mean squared error"), rows)
    gain = "memory lowers the error by {:.3g} (standard error {:.2g})".format(*found.gain)
    if found.history_matters:
        output.print(f"History matters: {gain}.")
    elif found.promising:
        output.print(f"History may matter: {gain}. More episodes would settle it.")
    else:
        output.print("No evidence that history matters: memory does not clearly lower the error.")
    output.print(f"Wrote {written}", soft_wrap=True)
