"""bench/programs.py, on its quickest problem and on a made-up movie."""

import csv
import os
import sys
import unittest

from made_up import SOURCE, ScriptTest

sys.path.insert(0, str(SOURCE / "bench"))
import programs

BUILD = os.environ.get("KLAB_BUILD", str(SOURCE / "build"))


class Programs(ScriptTest):
    def times(self, status: int, *flags: str) -> str:
        return self.script("../bench/programs.py", status, str(self.root), "--build", BUILD, *flags)

    def test_a_program_is_timed_and_leaves_nothing(self) -> None:
        (row,) = csv.DictReader(self.times(0, "--only", ": 11 members.*cpu", "--runs=2").splitlines())
        self.assertEqual((row["command"], row["backend"], row["runs"]), ("klab-lorenz96 -t 1000", "cpu", "2"))
        self.assertEqual(list(self.root.iterdir()), [])

    def test_a_pattern_that_matches_nothing_is_refused(self) -> None:
        self.assertIn("matches no command", self.times(2, "--only", "nothing"))

    def test_the_error_ignores_a_constant_and_takes_the_worse_axis(self) -> None:
        (self.root / "true-drift.csv").write_text("frame,x,y\n0,0,0\n1,10,20\n")
        (self.root / "movie.csv").write_text("frame,x,y\n0,100,100\n0,7,7\n1,110,120\n")
        (self.root / "corrected.csv").write_text("frame,x,y\n0,150,100\n0,57,7\n1,152,106\n")
        self.assertEqual(programs.drift_error(self.root), 3)


if __name__ == "__main__":
    unittest.main()
