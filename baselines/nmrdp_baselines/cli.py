"""The `nmrdp` command."""

import sys
import warnings

import typer
from numba.core import event
from rich.text import Text

from gym_nmrdp import InputError
from nmrdp_baselines.commands import experiments, learning, tasks
from nmrdp_baselines.commands.terminal import messages

app = typer.Typer(
    help="Reinforcement learning with rewards that depend on history.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(tasks.list_all)
app.command()(tasks.show)
app.command()(experiments.compare)
app.command()(experiments.run)
app.command()(experiments.report)
app.command()(learning.learn)


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            messages.print("Compiling. The first use of each agent takes a few seconds more, and the result is kept.")

    def on_end(self, _: object) -> None:
        pass


def main() -> None:
    """Exit status: 0 done, 1 some work failed, 2 bad input, 130 interrupted."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # users' names may be any text
    warnings.showwarning = lambda message, *_, **__: messages.print(Text.from_ansi(f"warning: {message}").plain)
    try:
        with event.install_listener("numba:compile", _CompilingNotice()):
            app()
    except InputError as error:
        messages.print(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        messages.print(f"error: {error}")
        sys.exit(1)


if __name__ == "__main__":
    main()
