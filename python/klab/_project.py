"""Importing a file of cases, with the modules of its own project and of no other copy of that."""

import hashlib
import importlib.util
import platform
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import _cases
from ._cases import Variants

_MARKERS = ".git", "pyproject.toml", "setup.py"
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


def _imported_files() -> Iterator[tuple[str, Path]]:
    standard = Path(sysconfig.get_path("stdlib"))
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and name.partition(".")[0] not in ("klab", "__main__") and Path(file).is_absolute():
            if _is_installed(Path(file)) or not Path(file).is_relative_to(standard):
                yield name, Path(file)


def _is_installed(file: Path) -> bool:
    return "site-packages" in file.parts or "dist-packages" in file.parts


def _is_within(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and not _is_installed(file.relative_to(root))


def sources_of(root: Path) -> list[Path]:
    """The project's files that have been imported."""
    return sorted({file for _, file in _imported_files() if _is_within(file, root) and file.is_file()})


def shadowed_package(root: Path) -> str:
    """Says which package came from elsewhere, although the project has a copy with all its imported files."""
    foreign = defaultdict(list)
    for name, file in _imported_files():
        if not _is_within(file, root):
            foreign[name.partition(".")[0]].append(file)
    for own in sorted([*root.glob("*/*/__init__.py"), *root.glob("*/__init__.py")]):
        files = foreign.get(own.parent.name, [])
        home = next((file.parent for file in files if file.parts[-2:] == own.parts[-2:]), None)
        texts = [file for file in files if home and file.suffix == ".py" and file.is_relative_to(home)]
        if home and all((own.parent / file.relative_to(home)).exists() for file in texts):
            return (
                f"imports {home.name} from {home}, and not its own {own.parent}; "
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
