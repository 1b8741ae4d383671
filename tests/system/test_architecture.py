"""Rules that keep the code base small and its promises few."""

import ast
import importlib
import inspect
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from sklearn.dummy import DummyRegressor

import sklearn_evalkit

PACKAGE = Path(sklearn_evalkit.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
PINNED = Path(__file__).with_name("public_api.txt")
NAMESPACES = ["", ".exceptions", ".metrics", ".plot", ".simulation", ".stats"]
EXTRAS = ["dask", "distributed", "matplotlib", "openpyxl", "optuna", "pandas", "tqdm"]
LAYERS = [
    "_utils",
    "_notes",
    "stats",
    "plot",
    "metrics",
    "_data",
    "_splitters",
    "_splits",
    "_predictions",
    "_uncertainty",
    "_fit",
    "_estimation",
    "_bias_variance",
    "_comparison",
    "_evaluation",
    "_tables",
    "_ranking",
    "_selection",
    "simulation",
]


def imports(path):
    """The full dotted name of everything that a source file imports."""
    package = path.relative_to(PACKAGE.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def layer(parts):
    return LAYERS.index(parts[0]) if parts[0] in LAYERS else -1


def public_objects():
    for suffix in NAMESPACES:
        module = importlib.import_module(f"sklearn_evalkit{suffix}")
        for name in sorted(module.__all__):
            if not inspect.ismodule(item := getattr(module, name)):
                yield f"{module.__name__}.{name}", item


def test_imports_point_only_to_earlier_layers():
    for path in SOURCES:
        parts = path.relative_to(PACKAGE).parts
        if parts == ("__init__.py",):
            continue
        for top, *rest in imports(path):
            if top == "sklearn_evalkit":
                assert layer(rest) <= layer(parts), (path, rest)
            if parts[0] == "stats":
                assert top not in ("sklearn", "joblib"), path


def test_no_class_name_is_defined_twice():
    names = Counter(
        node.name
        for path in SOURCES
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_two_files_import_each_other():
    modules = {p.relative_to(PACKAGE.parent).with_suffix("").parts: p for p in SOURCES}
    edges = {
        (module, tuple(name[:end]))
        for module, path in modules.items()
        for name in imports(path)
        for end in (-1, None)
    }
    assert [(a, b) for a, b in edges if a < b and (b, a) in edges] == []


def test_private_scikit_learn_names_and_workers_each_have_one_home():
    for path in SOURCES:
        for top, *rest in imports(path):
            if top == "sklearn" and any(p[0] == "_" and p[1] != "_" for p in rest):
                assert path.name == "_compat.py", path
            if rest[-1:] == ["Parallel"]:
                assert path.name == "_pool.py", path


def nodes_outside(package):
    for path in SOURCES:
        if path.relative_to(PACKAGE).parts[0] != package:
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                yield path, node


def test_only_its_own_package_reads_a_records_private_members():
    record = sklearn_evalkit.record_predictions(
        DummyRegressor(), [[0]] * 4, range(4), cv=2
    )
    private = {name for name in dir(record) if name[0] == "_" and name[-1] != "_"}
    assert private
    for path, node in nodes_outside("_predictions"):
        if isinstance(node, ast.Attribute) and node.attr in private:
            assert getattr(node.value, "id", None) == "self", (path, node.lineno)


def test_only_its_own_package_compares_a_design():
    for path, node in nodes_outside("_splits"):
        if isinstance(node, ast.Compare):
            for side in map(ast.unparse, [node.left, *node.comparators]):
                assert not side.endswith(("design", "design.name")), (path, node.lineno)


def test_the_engine_draws_nothing_and_infers_nothing():
    for path in (PACKAGE / "_fit").rglob("*.py"):
        for top, *rest in imports(path):
            if top == "sklearn_evalkit":
                assert rest[0] != "plot", path
                assert rest[0] != "_uncertainty" or rest[-1] == "with_estimand", path


def test_importing_the_package_needs_no_extra():
    # scikit-learn itself imports pandas if it can, so the extras are hidden.
    script = f"""
import sys
class Hidden:
    def find_spec(self, name, *args):
        if name in {EXTRAS}:
            caller = sys._getframe(1)
            while "importlib" in caller.f_code.co_filename:
                caller = caller.f_back
            assert "sklearn_evalkit" not in caller.f_globals["__name__"], name
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Hidden())
import sklearn_evalkit
print(sklearn_evalkit.simulation.__name__)
"""
    command = [sys.executable, "-c", script]
    output = subprocess.check_output(command, cwd=PACKAGE.parent, text=True)
    assert output.strip() == "sklearn_evalkit.simulation"


@pytest.mark.parametrize(
    ("module", "method", "extra"),
    [("pandas", "to_frame", "pandas"), ("matplotlib.pyplot", "plot", "plot")],
)
def test_a_missing_extra_is_named(module, method, extra, monkeypatch):
    result = sklearn_evalkit.rank_models(
        [[1, 2, 3], [1, 3, 2], [2, 1, 3]] * 3, greater_is_better=True
    )
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"sklearn-evalkit\[{extra}\]"):
        getattr(result, method)()


def signature(function):
    found = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in found.parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return found.replace(parameters=parameters, return_annotation=found.empty)


def own_methods(cls):
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        is_promised = name[0] != "_" and ":meta private:" not in (method.__doc__ or "")
        if is_promised and method.__module__.startswith("sklearn_evalkit"):
            yield name, method


def describe_api():
    for name, item in public_objects():
        if inspect.isfunction(item):
            yield f"{name}{signature(item)}"
        elif not inspect.isclass(item) or issubclass(item, Warning):
            yield name
        else:
            # Users read these and never build them, so only the fields are promised.
            if name.endswith(("Result", "Record")):
                fields = getattr(item, "__dataclass_fields__", ())
                yield name
                yield from (f"{name}.{f}" for f in sorted(fields) if f[0] != "_")
            else:
                yield f"{name}{signature(item)}"
            yield from (f"{name}.{n}{signature(m)}" for n, m in own_methods(item))


def test_the_public_names_and_signatures_are_the_pinned_ones():
    found = list(describe_api())
    if os.environ.get("UPDATE_PUBLIC_API"):
        PINNED.write_text("\n".join(found) + "\n", encoding="utf-8")
    assert found == PINNED.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(("name", "item"), list(public_objects()))
def test_public_objects_are_documented(name, item):
    reference = (PACKAGE.parent / "doc" / "api.rst").read_text(encoding="utf-8")
    assert name.removeprefix("sklearn_evalkit.") in reference.split()
    if not (inspect.isfunction(item) or inspect.isclass(item)):
        return
    text = inspect.getdoc(item)
    assert ">>>" in text
    if name.endswith(("Result", "Record", "Warning")):
        return
    for parameter in signature(item).parameters.keys() - {"notes"}:
        assert parameter in text, parameter
    if inspect.isfunction(item) or hasattr(item, "fit") or hasattr(item, "split"):
        assert "References" in text or "get_scorer" in name or "read_scores" in name
