"""The error rates in the manual are those of the published comparisons."""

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


if __name__ == "__main__":
    unittest.main()
