"""Which code and which libraries a run depends on, found by following imports without running them."""

import ast
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

from nmrdp_baselines.experiment import catalog

OURS = ("gym_nmrdp", "nmrdp_agents", "nmrdp_baselines")
RUNNER = "nmrdp_baselines.experiment.runner"
# A run knows its task by content, so the code that made or draws the task cannot change the result.
ASIDE = ("gym_nmrdp.formats", "gym_nmrdp.rendering", "gym_nmrdp.tasks")

Import = tuple[str, str]  # a module, and the name taken from it or ""


@cache
def toolkit_fingerprint() -> str:
    """Of the code that steps, shows and scores episodes, and of its libraries."""
    return _fingerprint((RUNNER, ""))


def agent_fingerprint(name: str) -> str:
    """Of the toolkit and of all that the agent imports, as this process first saw them."""
    if name in catalog.AGENTS:
        return _built_in_fingerprint(catalog.AGENTS[name].target.partition(":")[0])
    return code_fingerprint(catalog.constructor(name), name)


def code_fingerprint(made: object, name: str = "") -> str:
    """The same for any class, function or module of the user's, which the import path `name` may have led to."""
    named = sys.modules.get(name.partition(":")[0])
    return _loaded_fingerprint(*filter(None, (inspect.getmodule(made), named)))


@cache
def _built_in_fingerprint(module: str) -> str:
    return _fingerprint((module, ""), salt=toolkit_fingerprint())


@cache
def _loaded_fingerprint(*modules: ModuleType) -> str:
    return _fingerprint(*((module.__name__, "") for module in modules), salt=toolkit_fingerprint())


def _fingerprint(*roots: Import, salt: str = "") -> str:
    own = {*OURS, *(module.partition(".")[0] for module, _ in roots)}
    parts: dict[str, str] = {}
    followed: set[str] = set()
    waiting = [("", root) for root in roots]
    while waiting:
        importer, (module, name) = waiting.pop()
        top = module.partition(".")[0]
        if module.startswith(ASIDE) and importer.startswith(OURS) and not importer.startswith(ASIDE):
            continue
        if top not in own and (top in sys.stdlib_module_names or _is_installed(top)):
            parts |= {} if top in sys.stdlib_module_names else _library_versions(top)
        elif name and _spec(f"{module}.{name}"):
            waiting.append((importer, (f"{module}.{name}", "")))
        elif (spec := _spec(module)) and spec.has_location and spec.origin:
            parts[module], imports = _read(spec.origin, spec.parent or "", Path(spec.origin).stat().st_mtime_ns)
            passed_on = [found for alias, found in imports if name and alias == name]
            if passed_on and spec.submodule_search_locations:  # a package's other exports are beside the point
                waiting += [(importer, found) for found in passed_on]
            elif module not in followed:
                followed.add(module)
                waiting += [(module, found) for _, found in imports]
    return hashlib.sha256(repr((salt, sorted(parts.items()))).encode()).hexdigest()[:16]


def _spec(module: str) -> ModuleSpec | None:
    parent = module.rpartition(".")[0]
    if not parent:
        return getattr(sys.modules[module], "__spec__", None) if module in sys.modules else find_spec(module)
    folders = getattr(_spec(parent), "submodule_search_locations", None)
    return PathFinder.find_spec(module, list(folders)) if folders else None


def _is_installed(top: str) -> bool:
    spec = _spec(top)
    places = [] if spec is None else [spec.origin or "", *(spec.submodule_search_locations or ())]
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


@cache
def _read(file: str, package: str, _modified: int) -> tuple[str, list[tuple[str, Import]]]:
    """A file's hash, and what it imports with the name that each gets there."""
    content = Path(file).read_bytes()
    return hashlib.sha256(content).hexdigest(), list(_imports(content, package)) if file.endswith(".py") else []


def _imports(source: bytes, package: str) -> Iterator[tuple[str, Import]]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError, ValueError:  # a module that is never really imported
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (("", (alias.name, "")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((alias.asname or alias.name, (module, alias.name)) for alias in node.names)


@cache
def _library_versions(top: str) -> dict[str, str]:
    """Of the distributions that provide a package, and of all that they require."""
    versions: dict[str, str] = {}
    waiting = [top] if _distribution(top) else list(metadata.packages_distributions().get(top, ()))
    while waiting:
        found = _distribution(waiting.pop())
        if found is not None and found[0] not in versions:
            versions[found[0]] = found[1]
            waiting += found[2]
    return versions


@cache
def _distribution(name: str) -> tuple[str, str, list[str]] | None:
    try:
        about = metadata.metadata(name)
    except metadata.PackageNotFoundError:
        return None
    needs = [
        re.split(r"[^\w.-]", line)[0]
        for line in about.get_all("Requires-Dist") or ()
        if "extra" not in line.partition(";")[2]
    ]
    return f"library {about['Name']}", about["Version"], needs
