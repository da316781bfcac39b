"""Graphviz, which parses DOT and lays graphs out."""

import os
import re
import tempfile
from typing import Any

lazy import pygraphviz

from gym_nmrdp.checks import InputError


def read_graph(text: str, source: str, layout: bool = False) -> Any:
    """Graphviz complains straight to the process's error stream, so that is caught here."""
    parse = pygraphviz.AGraph  # imported first, so that a broken install is neither silenced nor taken for bad DOT
    with tempfile.TemporaryFile("w+", errors="replace") as complaints:
        errors = os.dup(2)
        os.dup2(complaints.fileno(), 2)
        try:
            graph = parse(string=text)
            if layout:
                graph.layout("dot")
            return graph
        except ValueError:
            complaints.seek(0)
            found = re.search(r"syntax error in line (\d+)(.*)", complaints.read())
            raise InputError(
                f"{source}, line {found[1]}: bad DOT{found[2]}" if found else f"{source}: bad DOT"
            ) from None
        finally:
            os.dup2(errors, 2)
            os.close(errors)
