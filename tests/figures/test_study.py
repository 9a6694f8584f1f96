"""The error rates and the timers in the manual are those of the published studies."""

import runpy
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Study(unittest.TestCase):
    def test_the_manual_has_the_table_of_the_published_rows(self) -> None:
        files = sorted((ROOT / "results" / "pairing").glob("*.csv"))
        command = [sys.executable, "-B", str(ROOT / "tests" / "study" / "summary.py"), *map(str, files)]
        table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        self.assertGreater(table.count("\n"), 2)
        self.assertIn(f"\n\n{table}\n", (ROOT / "docs" / "compare.md").read_text(encoding="utf-8"))

    def test_the_manual_has_the_table_of_the_published_timers(self) -> None:
        time_table = runpy.run_path(str(ROOT / "tests" / "study" / "timers.py"))["time_table"]
        table = time_table(ROOT / "results" / "timers" / "h200.csv")
        self.assertGreater(table.count("\n"), 4)
        self.assertIn(f"\n\n{table}\n", (ROOT / "docs" / "timers.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
