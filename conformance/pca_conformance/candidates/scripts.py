"""Imports a script or a notebook without running its demonstration code.

A top-level statement is skipped only if no definition depends on it, and it reads a data file, writes a
file, plots, prompts, or calls the script's own functions for a result. Any other runs, as in an import.
"""

from __future__ import annotations
import __future__

import ast
import linecache
import os
import symtable
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from pca_conformance.candidates import names
from pca_conformance.candidates.notebooks import read_notebook
from pca_conformance.model.errors import describe_exception

_PLOTTING_PACKAGES = ("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass
class Script:
    module: ModuleType
    errors: list[str] = field(default_factory=list)  # of the statements that failed
    # For each function or class, the source of what the demonstration code passes to it.
    argument_sources: dict[str, str] = field(default_factory=dict)


class _Statement:
    """A top-level statement, with the globals that it reads and binds, and the names that it calls."""

    def __init__(self, node: ast.stmt) -> None:
        self.node, module = node, symtable.symtable(ast.unparse(node), "<statement>", "exec")
        self.binds = {
            one.get_name() for one in module.get_symbols() if one.is_assigned() or one.is_imported()
        }
        scopes = [module]
        for scope in scopes:
            scopes += scope.get_children()
        symbols = [(scope, symbol) for scope in scopes for symbol in scope.get_symbols()]
        self.reads = {
            symbol.get_name()
            for scope, symbol in symbols
            if symbol.is_referenced() and (symbol.is_global() or not isinstance(scope, symtable.Function))
        }
        self.globals = {symbol.get_name() for _, symbol in symbols if symbol.is_declared_global()}
        functions = (child.func for child in ast.walk(node) if isinstance(child, ast.Call))
        self.calls = {getattr(function, "attr", getattr(function, "id", "")) for function in functions}


def _list_names(node: ast.AST) -> list[str]:
    return [child.id for child in ast.walk(node) if isinstance(child, ast.Name)]


def import_script(path: Path, module_name: str, requested_name: str = "") -> Script:
    """Run the definitions of a .py or .ipynb file, and what they depend on, as a new module.

    Parameters
    ----------
    path : Path
        The file.
    module_name : str
        Its key in `sys.modules`.
    requested_name : str
        A global that must be computed, if the SPEC names one.
    """
    filename = str(path)
    source = read_notebook(path) if path.suffix == ".ipynb" else decode_source(path.read_bytes())
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    statements = [_Statement(node) for node in ast.parse(source, filename).body if not _is_main_guard(node)]
    module_spec = spec_from_loader(module_name, SourceFileLoader(module_name, filename))
    assert module_spec
    module = sys.modules[module_name] = module_from_spec(module_spec)
    script, flags = Script(module, argument_sources=_find_argument_sources(source)), 0
    os.environ.setdefault("MPLBACKEND", "Agg")  # so that `plt.show()` inside a function returns at once
    for statement in _select_statements(statements, requested_name):
        node = statement.node
        code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            flags |= sum(getattr(__future__, alias.name).compiler_flag for alias in node.names)
        try:
            exec(code, vars(module))
        except (Exception, SystemExit) as error:
            is_deliberate = any(isinstance(child, ast.Raise) for child in ast.walk(node))
            if _is_root(node) or (is_deliberate and not isinstance(error, SystemExit)):
                del sys.modules[module_name]
                raise
            script.errors.append(f"`{ast.unparse(node):.60}` raised {describe_exception(error).message}")
    return script


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _is_root(node: ast.stmt) -> bool:
    """Whether it defines something that may be the PCA."""
    if not isinstance(node, _DEFINITIONS) or names.matches_name(names.AUXILIARY_SUBJECT, node.name):
        return False
    return isinstance(node, ast.ClassDef) or bool(ast.unparse(node.args))


def _find_dependencies(statements: Iterable[_Statement], roots: Iterable[str]) -> set[str]:
    required, count = set(roots), -1
    while count != len(required):
        count = len(required)
        required = required.union(*(one.reads for one in statements if one.binds & required))
    return required


def _select_statements(statements: list[_Statement], requested_name: str) -> list[_Statement]:
    definitions = {one.node.name: one for one in statements if isinstance(one.node, _DEFINITIONS)}
    statements = _remove_shadowing(statements)
    roots = [name for name, one in definitions.items() if _is_root(one.node)]
    required = _find_dependencies(statements, [*roots, *names.DOCUMENTED_SUBJECTS, requested_name])
    skipped_names = {name for one in statements if _imports_plotting(one.node) for name in one.binds}
    selected = []
    for statement in statements:
        node = statement.node
        if not isinstance(node, _DEFINITIONS + _IMPORTS):
            used_names = _find_dependencies(definitions.values(), statement.reads)
            callees = [definitions[name] for name in used_names & definitions.keys()]
            calls = statement.calls.union(*(callee.calls for callee in callees)) - definitions.keys()
            is_required = required & statement.binds.union(*(callee.globals for callee in callees))
            is_demonstration = (
                used_names & skipped_names
                or any(map(names.DEMONSTRATION_CALL.fullmatch, calls))
                or ("print" in statement.calls and isinstance(node, ast.Expr | ast.For | ast.While))
                or (callees and isinstance(node, ast.Assign | ast.Assert) and not _sets_member(node))
            )
            if "input" in calls or (is_demonstration and not (is_required or _sets_member(node, required))):
                skipped_names |= statement.binds - required
                continue
            skipped_names -= statement.binds
        selected.append(statement)
    # An import that only the demonstration uses often takes longer than the whole run.
    executed = (one for one in selected if not isinstance(one.node, _DEFINITIONS))
    required = _find_dependencies(selected, required.union(*(one.reads for one in executed)))
    unused = {name for one in statements for name in one.reads} - required
    return [
        one for one in selected if not (isinstance(one.node, _IMPORTS) and one.binds and one.binds <= unused)
    ]


def _remove_shadowing(statements: list[_Statement]) -> list[_Statement]:
    """Keep a definition that is later replaced for a comparison, as by `from sklearn... import PCA`."""
    kept: list[_Statement] = []
    defined: set[str] = set()
    for statement in statements:
        if isinstance(statement.node, _DEFINITIONS):
            defined |= statement.binds
        elif statement.binds & defined - statement.reads and isinstance(
            statement.node, (ast.Assign, ast.For, *_IMPORTS)
        ):
            continue
        kept.append(statement)
    return kept


def _sets_member(node: ast.stmt, owners: set[str] | None = None) -> bool:
    """Whether it assigns to an attribute or an item, of one of `owners` if they are given."""
    return isinstance(node, ast.Assign) and any(
        isinstance(target, ast.Attribute | ast.Subscript)
        and (owners is None or _list_names(target)[0] in owners)
        for target in node.targets
    )


def _imports_plotting(node: ast.stmt) -> bool:
    if not isinstance(node, _IMPORTS):
        return False
    modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
    return all(module.partition(".")[0] in _PLOTTING_PACKAGES for module in modules)


def _find_argument_sources(source: str) -> dict[str, str]:
    """Map each name that is called to the source of its first argument, with one assignment resolved."""
    sources: dict[str, str] = {}
    tree = ast.parse(source)
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AugAssign)]
    defined = {node.name for node in tree.body if isinstance(node, _DEFINITIONS)}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and call.args and (name := getattr(call.func, "id", "")) in defined:
            used = set(_list_names(call.args[0]))
            earlier = [
                node
                for node in assignments
                if node.lineno < call.lineno
                and used & set(_list_names(node.targets[0] if isinstance(node, ast.Assign) else node.target))
            ]
            latest = sorted(earlier, key=lambda node: node.lineno)[-1:]
            sources.setdefault(name, "\n".join(map(ast.unparse, [call.args[0], *latest])))
    return sources
