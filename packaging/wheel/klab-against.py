#!python
"""Starts the klab-against that lies inside the package."""

import os
import signal
import sys
from importlib.resources import files

script = files("klab") / "_prefix/share/klab/scripts/klab-against"

# Python ignores these, and what it starts would too.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)

# The script takes the `klab` beside its $0, which is this file.
os.execvp("bash", ["bash", "-c", 'source "$1" "${@:2}"', sys.argv[0], str(script), *sys.argv[1:]])
