"""The `klab` command. The native command also starts this file, by its path, to work on Python cases."""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the native command, which runs Python cases with this interpreter."""
    from klab._native import command_path

    os.environ.setdefault("KLAB_PYTHON", sys.executable)
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and so would its successor.
        signal.signal(number, signal.SIG_DFL)
    os.execv(command_path(), ["klab", *sys.argv[1:]])


def serve_native_command() -> None:
    """`import klab` must give this very copy, whatever else the interpreter has installed."""
    folder = Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    sys.dont_write_bytecode = True  # It would make the user's commit look dirty.
    spec = importlib.util.spec_from_file_location("klab", folder / "__init__.py")
    assert spec and spec.loader
    sys.modules["klab"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["klab"])
    from klab import _host, _worker

    sys.exit(_host.write_catalog(*sys.argv[2:]) if sys.argv[1] == "--catalog" else _worker.run_command(sys.argv[2:]))


if __name__ == "__main__":
    main() if __package__ else serve_native_command()
