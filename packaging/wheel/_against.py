"""The `klab-against` command, which starts the script that lies inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    script = Path(__file__).parent / "_prefix/share/klab/scripts/klab-against"
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and so would its successor.
        signal.signal(number, signal.SIG_DFL)
    # The script takes the `klab` beside its $0, which must be the environment's.
    os.execvp("bash", ["bash", "-c", 'source "$1" "${@:2}"', sys.argv[0], str(script), *sys.argv[1:]])
