"""Importing a file of cases, with the modules of its own project and of no other copy of that."""

import ast
import hashlib
import importlib.util
import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from . import _cases
from ._cases import Variants

_MARKERS = ".git", "pyproject.toml", "setup.py"
_OWN = "klab", "__main__"
_RECORDED = "numpy", "torch", "triton", "cupy", "jax"


def root_of(file: Path) -> Path:
    """The nearest folder above it that has a marker; or else the current one, if the file is in it; or its own."""
    marked = (folder for folder in file.parents if any((folder / marker).exists() for marker in _MARKERS))
    return next(marked, Path.cwd() if Path.cwd() in file.parents else file.parent)


def import_cases(file: Path, root: Path) -> list[Variants]:
    sys.path[:0] = dict.fromkeys(str(folder) for folder in (file.parent, root, root / "src") if folder.is_dir())
    sys.argv = [str(file)]
    name = file.stem if file.stem not in sys.modules else "klab_cases"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    cases: list[Variants] = []
    _cases.defined = cases
    spec.loader.exec_module(sys.modules[name])
    return cases


def _is_within(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and not {"site-packages", "dist-packages"} & set(file.relative_to(root).parts)


def _loaded_files(root: Path) -> set[Path]:
    standard = Path(sysconfig.get_path("stdlib"))
    modules = [module for name, module in sys.modules.copy().items() if name.partition(".")[0] not in _OWN]
    files = [
        Path(file) for module in modules if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
    ]
    return {file for file in files if _is_within(file, root) and not file.is_relative_to(standard) and file.is_file()}


def _imports_in(source: Path) -> Iterator[tuple[Path | None, list[str]]]:
    """Also those within functions, as the folder that a relative one starts from and the parts of a name."""
    for node in ast.walk(ast.parse(source.read_bytes())) if source.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            yield from ((None, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = source.parents[min(node.level, len(source.parents)) - 1] if node.level else None
            yield from ((start, [*filter(None, (node.module or "").split(".")), alias.name]) for alias in node.names)


def survey(root: Path) -> tuple[list[Path], set[str]]:
    """The project's files that have been imported or may be later, and the names of the packages that they import."""
    folders = [Path(entry) for entry in sys.path if _is_within(Path(entry), root)]
    sources, packages = _loaded_files(root), set()
    waiting = list(sources)
    while waiting:
        with suppress(SyntaxError):  # Its import will say so.
            for start, parts in _imports_in(waiting.pop()):
                packages.update([] if start else parts[:1])
                stems = [
                    f.joinpath(*parts[: n + 1]) for f in ([start] if start else folders) for n in range(len(parts))
                ]
                found = {file for stem in stems for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))}
                new = {file for file in found - sources if file.is_file()}
                sources |= new
                waiting += new
    return sorted(sources), packages - set(_OWN)


def shadowed_package(root: Path, packages: set[str]) -> str:
    """Says which of them would come from elsewhere, although the project has a copy with most of its files."""
    for own in (file.parent for file in sorted([*root.glob("*/*/__init__.py"), *root.glob("*/__init__.py")])):
        spec = importlib.util.find_spec(own.name) if own.name in packages else None
        if not spec or not spec.origin or not spec.submodule_search_locations or _is_within(Path(spec.origin), root):
            continue
        home = Path(spec.origin).parent
        shared = [(own / file.relative_to(home)).exists() for file in home.rglob("*.py")]
        if 2 * sum(shared) > len(shared):
            return (
                f"imports {own.name} from {home}, and not its own {own}; "
                "put that folder's parent first on sys.path, by a path that starts from __file__"
            )
    return ""


def versions() -> str:
    frameworks = (
        f"{name} {getattr(sys.modules[name], '__version__', '')}" for name in _RECORDED if name in sys.modules
    )
    return ", ".join([f"{platform.python_implementation()} {platform.python_version()}", *frameworks])


def identity_of(sources: Iterable[Path]) -> str:
    digests = b"".join(hashlib.sha256(source.read_bytes()).digest() for source in sources)
    return hashlib.sha256(digests).hexdigest()[:16]
