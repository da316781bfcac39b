"""Writes api.md from the packages themselves. A test checks that the page is up to date."""

import importlib
import inspect
from pathlib import Path
from typing import Protocol

PAGE = Path(__file__).with_name("api.md")
PACKAGES = "gym_nmrdp", "gym_nmrdp.wrappers", "nmrdp_agents", "nmrdp_baselines", "nmrdp_baselines.deep"
ALSO = {
    "gym_nmrdp.alphabet": ["label_name"],
    "gym_nmrdp.env": ["NMRDPEnv"],
    "gym_nmrdp.rendering.pictures": ["draw_machine"],
    "nmrdp_agents.protocol": ["DoesNotFit"],
}
DATA = {"TASKS": "The built-in tasks: for each id, the function that makes it."}
OPENING = """# API reference

Every public name. These keep working in later releases; anything else may move. `help()` on a name gives its whole
docstring, with the shapes of its arrays.
"""


def call(name, thing):
    if inspect.isclass(thing) and (issubclass(thing, BaseException) or Protocol in thing.__bases__):
        return name
    signature = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    listed = str(inspect.Signature(bare)).replace("<AutoresetMode.NEXT_STEP: 'NextStep'>", "'NextStep'")
    return name + listed


def summary(thing):
    """The first paragraph of its docstring. An agent is described by its file."""
    is_agent = Protocol not in getattr(thing, "__bases__", ()) and hasattr(thing, "plan")
    text = inspect.getmodule(thing).__doc__ if is_agent or not thing.__doc__ else thing.__doc__
    return " ".join(text.split("\n\n")[0].split()).replace("|", "\\|")


def members(thing):
    own = (
        vars(thing) if inspect.isclass(thing) and thing.__module__.startswith(("gym_nmrdp", "nmrdp_baselines")) else {}
    )
    names = [name for name in own if not name.startswith("_") and name not in ("reset", "step", "metadata")]
    return " Has " + ", ".join(f"`{name}`" for name in names) + "." if names else ""


def page():
    lines = [OPENING]
    for module, names in ({name: importlib.import_module(name).__all__ for name in PACKAGES} | ALSO).items():
        lines += [f"## {module}", "", "| name | what it is |", "|---|---|"]
        for name in names:
            thing = getattr(importlib.import_module(module), name)
            row = (name, DATA[name]) if name in DATA else (call(name, thing), summary(thing) + members(thing))
            lines.append("| `{}` | {} |".format(*row))
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
