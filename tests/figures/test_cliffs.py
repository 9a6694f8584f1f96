"""scripts/cliffs.py, on made-up rows."""

import re
import unittest

from made_up import SOURCE, Row, ScriptTest, row, write_run


class Cliffs(ScriptTest):
    def judge(self, status: int, *rows: Row) -> str:
        write_run(self.root, list(rows))
        return self.script("cliffs.py", status, str(self.root))

    def test_auto_is_held_to_the_best_shape_that_is_right(self) -> None:
        shapes = [row("baseline", 300, block="32"), row("baseline", 100, block="256")]
        said = self.judge(1, *shapes, row("baseline", 10, status="wrong"), row("auto", 150, chosen="tiles"))
        self.assertIn("sum n=1024 (cuda, cold): 1.50x, auto (tiles) 150 us, baseline (256) 100 us", said)

    def test_other_variants_have_no_say(self) -> None:
        said = self.judge(0, row("baseline", 100), row("tiles", 10), row("peer-x", 10), row("auto", 50))
        self.assertIn("no cliffs in 1 problem.", said)
        self.assertIn("0.500x", said)

    def test_the_allowance_is_3_percent_or_5_where_times_are_unsteady(self) -> None:
        cases: list[tuple[float, Row, float]] = [
            (100, {}, 0.03),
            (100, {"backend": "cpu"}, 0.05),
            (100, {"flags": "not-converged throttled"}, 0.05),
            (5, {}, 0.05),
        ]
        for us, cells, allowance in cases:
            for status, excess in enumerate([-0.002, 0.002]):
                with self.subTest(us=us, cells=cells, excess=excess):
                    auto = row("auto", us * (1 + allowance + excess))
                    self.judge(status, row("baseline", us) | cells, auto | cells)

    def test_the_allowance_is_that_of_klab_compare(self) -> None:
        script = (SOURCE / "scripts/published/cliffs.py").read_text(encoding="utf-8")
        harness = (SOURCE / "harness/compare/allowance.c").read_text(encoding="utf-8")
        [(names, values)] = re.findall(r"^(STEADY_DRIFT.*) = (.*)$", script, re.MULTILINE)
        for name, value in zip(names.split(", "), values.split(", ")):
            self.assertEqual([float(value)], [float(v) for v in re.findall(rf"\b{name} = ([\d.]+)", harness)], name)

    def test_quartiles_that_overlap_are_noise(self) -> None:
        self.judge(0, row("baseline", 100, q3_ns="111000"), row("auto", 120, q1_ns="110000"))
        self.judge(1, row("baseline", 100, q3_ns="109000"), row("auto", 120, q1_ns="110000"))

    def test_an_auto_with_no_time_is_a_cliff(self) -> None:
        for status in ("wrong", "crashed", "skipped"):
            said = self.judge(1, row("baseline", 100), row("auto", 1, status=status, median_ns=""))
            self.assertIn(f"auto is {status}", said)

    def test_the_worst_comes_first_and_the_unpaired_are_counted(self) -> None:
        pairs = [row(name, us, f"n={n}") for n in (1, 2, 3) for name, us in (("baseline", 100), ("auto", 100 * n))]
        unpaired = [row("baseline", 1, "n=4"), row("auto", 900, "n=1", cache="hot"), row("auto", 900, backend="cpu")]
        lines = self.judge(1, *pairs, *unpaired).splitlines()
        self.assertEqual([line.split()[1] for line in lines[:2]], ["n=3", "n=2"])
        self.assertEqual(lines[2], "Found 2 cliffs in 3 problems.")
        self.assertIn("Left out 3 problems", lines[3])

    def test_a_run_that_shows_nothing_does_not_pass(self) -> None:
        self.assertIn("no problem of the run has both", self.judge(2, row("auto", 1)))

    def test_bad_files_are_named(self) -> None:
        self.assertIn("results.csv", self.script("cliffs.py", 2, str(self.root)))
        self.assertIn("median_ns is 'soon'", self.judge(2, row("baseline", 1, median_ns="soon")))
        path = self.root / "results.csv"
        whole = path.read_bytes()
        for content, cause in ((b"a,b\n", "no column case"), (whole[:-30], "results.csv:2"), (b"\xff", "UTF-8")):
            path.write_bytes(content)
            self.assertIn(cause, self.script("cliffs.py", 2, str(path)))

    def test_a_spreadsheets_byte_order_mark_is_accepted(self) -> None:
        write_run(self.root, [row("baseline", 100), row("auto", 50)])
        path = self.root / "results.csv"
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
        self.assertIn("in 1 problem.", self.script("cliffs.py", 0, str(path)))


if __name__ == "__main__":
    unittest.main()
