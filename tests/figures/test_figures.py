"""scripts/figures.py, on made-up runs.

profile.csv is cut from what `klab profile --tool ncu` wrote for the example in docs/profiling.md, on an H100.
"""

import os
import shutil
import unittest
from pathlib import Path

from made_up import SOURCE, Row, ScriptTest, row, write_run

END = "<!-- /figures -->\n"
PAIR = [row("baseline", 1000), row("auto", 10)]
KLAB = Path(os.environ.get("KLAB_BUILD", SOURCE / "build"), "klab")


def marker(heading: str, *problems: str) -> str:
    return "\n".join([f"<!-- figures: {heading}", *problems, "-->\n"]) + END


class Figures(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.readme, self.page = self.root / "README.md", self.root / "docs" / "kernels" / "sum.md"
        self.gpu = self.root / "results" / "gpu"
        self.page.parent.mkdir(parents=True)
        self.readme.write_text("")

    def figures(self, status: int, *flags: str) -> str:
        return self.script("figures.py", status, "--root", str(self.root), *flags)

    def filled(self, page: str, rows: list[Row]) -> str:
        write_run(self.gpu, rows)
        self.page.write_text(page)
        self.figures(0)
        return self.page.read_text()

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def refused(self, page: str, *flags: str) -> str:
        """The README is stale and sound, and must not be rewritten either."""
        self.readme.write_text(marker("rates gpu baseline", "sum n=1024"))
        self.page.write_text(page)
        before = self.files()
        said = self.figures(2, *flags)
        self.assertEqual(self.files(), before)
        return said

    def test_a_table_has_the_best_baseline_and_the_fastest_peer(self) -> None:
        rows = [
            *(row("baseline", us) for us in (4000, 2000, 3000)),
            *(row("peer-a", 500), row("peer-b", 250), row("peer-c", 1, status="wrong")),
            row("auto", 0.8, chosen="tiles block=128", limit_pct="87.6", limit_by="copy"),
            row("auto", 0.1, cache="hot"),
            *(row("baseline", 1000.4, "n=7"), row("auto", 100, "n=7")),
        ]
        start = marker("rates gpu baseline peer auto picks limit", "sum n=2^10,7")
        table = (
            "\nCard; `sum`; in G values/s:\n\n"
            "| Problem | `baseline` | Peer | Tuned (`auto`) | `auto` picks | Of the limit |\n"
            "|---|--:|--:|--:|---|--:|\n"
            "| n=2^10 | 0.500 | 4.00 (b) | 1250 | `tiles` | 88% copy |\n"
            "| n=7 | 1.00 |  | 10.0 |  |  |\n\n"
        )
        self.assertEqual(self.filled(f"# A\n{start}Z\n", rows), f"# A\n{start.replace(END, table + END)}Z\n")

    def test_a_codec_counts_raw_bytes_and_mixed_units_get_a_column(self) -> None:
        codec = row("auto", 10, "nx=4 ny=4", case="zip", ratio="1.5")
        page = self.filled(marker("rates gpu peer auto", "A: b: sum", "Zip: zip nx=ny=4"), [*PAIR, codec])
        self.assertIn("| A: b | 100 | G values/s |\n| Zip | 800 at 1.50:1 | GB/s of raw data |\n", page)
        self.assertNotIn("Peer", page)

    def test_a_slower_codec_is_shown_only_if_it_compresses_better(self) -> None:
        peers = {"a": (40, "1.1"), "b": (20, "1.2"), "c": (80, "2"), "d": (100, "1.9")}
        rows = [row(f"peer-{name}", us, ratio=ratio) for name, (us, ratio) in peers.items()]
        page = self.filled(marker("rates gpu peer", "sum"), rows)
        self.assertIn("| 400 at 1.20:1 (b)<br>100 at 2.00:1 (c) |", page)

    def test_only_a_long_set_up_is_shown(self) -> None:
        rows = [row("auto", 100, "n=1", setup_ns="2e5"), row("auto", 100, "n=2", setup_ns="9.3e6")]
        page = self.filled(marker("rates gpu long-open", "sum n=1,2"), rows)
        self.assertIn("| n=1 |  |\n| n=2 | 9.30 ms |", page)

    def test_a_program_has_a_time_for_each_back_end_and_its_worst_error(self) -> None:
        self.gpu.mkdir(parents=True)
        (self.gpu / "programs.csv").write_text(
            "problem,command,backend,runs,seconds,error_nm\n"
            "a*b,fix in.csv,cpu,3,12.345,0.1\na*b,fix in.csv,cuda,3,0.5,0.2\na*b,other in.csv,cuda,1,30,\n"
        )
        page = self.filled(marker("programs gpu"), PAIR)
        self.assertIn("| `fix` | a\\*b | 12.3 s | 0.500 s | 0.20 nm |\n| `other` | a\\*b |  | 30.0 s |  |", page)

    def test_the_studys_empty_cells_are_words(self) -> None:
        self.gpu.mkdir(parents=True)
        header = "codec,passes_spread_at,doubling_time,wins_from_bytes,speed_up_at_largest\n"
        (self.gpu / "study.csv").write_text(header + "a*b,0,,1179648,5.609\nexact,,0.506,,0.95\n")
        page = self.filled(marker("study gpu"), PAIR)
        self.assertIn("| a\\*b | 0.00 | no fit | 1.18 MB | 5.61 |\n| exact | never | 0.51 | never | 0.950 |", page)
        (self.gpu / "study.csv").write_text(header + "a,soon,,,\n")
        self.assertRegex(self.figures(2), "study.csv: .*'soon'")

    def test_the_headline_is_measured_from_its_marker(self) -> None:
        self.page.write_text(marker("rates gpu baseline auto", "Small: bitround n=2^10 mode=nearest data=noisy"))
        flags = [str(self.gpu), "--page", str(self.page), "--klab", str(KLAB), "--backend=cpu", "--max-time=0.01"]
        self.assertRegex(self.script("headline.py", 0, *flags), r"\| Small \| [\d.]+ \| [\d.]+ \|")
        self.assertNotIn("bitround,vectors", (self.gpu / "results.csv").read_text())
        self.assertIn("no table of rates", self.script("headline.py", 2, *flags, "--page", str(self.readme)))

    def test_a_runs_text_stays_text(self) -> None:
        write_run(self.gpu, [row("auto", 1, chosen="a|`b"), row("peer-<b>|x", 2)], device="<script>\n*x*")
        self.page.write_text(marker("rates gpu peer picks", "sum"))
        self.figures(0)
        self.assertIn(r"\<script\> \*x\*;", self.page.read_text())
        self.assertIn(r"| 500 (\<b\>\|x) | a\|\`b |", self.page.read_text())

    def test_check_sees_an_edit_or_a_new_run_and_writes_nothing(self) -> None:
        page = self.filled(marker("rates gpu auto", "sum"), PAIR)
        self.figures(0, "--check")
        self.assertEqual(self.figures(0), "")
        self.page.write_text(page.replace("100", "101"))
        self.assertIn("+| `sum` | 100 |", self.figures(1, "--check"))
        self.page.write_text(page)
        write_run(self.gpu, [row("auto", 5)])
        self.assertIn("+| `sum` | 200 |", self.figures(1, "--check"))
        self.assertEqual(self.page.read_text(), page)

    def test_regions_come_and_go_with_their_run(self) -> None:
        empty = marker("machine cpu Two cores") + marker("rates cpu auto", "sum") + marker("profile gpu", "sum")
        self.assertEqual(self.filled(empty, PAIR), empty)
        rows = [row("auto", 10, backend="cpu"), row("rows", 1, backend="cpu", status="crashed")]
        write_run(self.root / "results" / "cpu", rows, "cpu", "Chip")
        self.figures(0)
        page = self.page.read_text()
        self.assertIn("## Two cores\n\n`results/cpu/`: Chip, 2 threads. It has 2 points, with 1 wrong", page)
        self.assertIn("| Copy |\n|--:|\n| 35.0 GB/s |", page)
        shutil.rmtree(self.root / "results" / "cpu")
        self.assertIn("results/cpu, so its regions are empty", self.figures(1, "--check"))
        self.figures(0)
        self.assertEqual(self.page.read_text(), empty)

    def test_a_marker_in_a_code_block_is_an_example(self) -> None:
        example = f"````\n```\n{marker('rates gpu auto', 'absent')}````\n"
        page = self.filled(example + marker("rates gpu auto", "sum"), PAIR)
        self.assertTrue(page.startswith(example) and "| 100 |" in page, page)

    def test_the_counters_are_those_of_autos_whole_call(self) -> None:
        write_run(self.gpu, PAIR)
        counters = Path(__file__).with_name("profile.csv").read_text()
        header, *lines = counters.splitlines(keepends=True)
        # A second file, joined on. Its first row is now a kernel's, whose figures must not show.
        other = header + "".join(reversed(lines)).replace("steps=24", "steps=1").replace(",2,220,", ",9,64,", 1)
        (self.gpu / "profile.csv").write_text(counters + other)
        page = self.filled(marker("profile gpu", "wave_step nx=ny=4096 steps=24,1"), PAIR)
        expected = [
            "| `auto`, by Nsight Compute | steps=24 | steps=1 |",
            "| Launches | 2 | 2 |",
            "| Registers | 220 | 220 |",
            "| SM throughput, of the peak | 45% |",
            "| DRAM throughput, of the peak | 78% |",
            "| DRAM / least | 2.04 |",
            "| Main stalls | `wait` 28%<br>`long_scoreboard` 12% |",
        ]
        for line in expected:
            self.assertIn(line, page)
        self.assertNotIn("Spills", page)
        self.assertIn("profile.csv has no sum", self.refused(marker("profile gpu", "sum")))

    def test_cliffs_are_summed_up(self) -> None:
        page = self.filled(marker("cliffs gpu"), PAIR)
        self.assertIn("Card: no cliffs in 1 problem. The highest ratio:", page)
        page = self.filled(page, [*PAIR, row("baseline", 20, "n=7"), row("auto", 25, "n=7", chosen="tiles block=32")])
        self.assertIn("Card: 1 cliff in 2 problems.", page)
        self.assertIn("| `sum` n=7 | `tiles` | 20.0 us | 25.0 us | 1.25 |\n\n", page)

    def test_mistakes_are_named_with_their_line_and_change_nothing(self) -> None:
        write_run(self.gpu, [*PAIR, row("auto", 1, "n=7", status="wrong")])
        mistakes = {
            marker("rates gpu auto", "sum n=2^3"): "results.csv has no sum n=8",
            marker("rates gpu auto", "sum"): "fits several problems",
            marker("rates gpu auto", "sum n=7"): "sum n=7 has no time for auto, which is wrong",
            marker("rates gpu baseline", "sum n=7"): "no time for baseline, which is missing",
            marker("rates gpu auto", "sum 7"): "'7' is not AXIS=VALUES",
            marker("rates gpu auto"): "names no problem",
            marker("rates gpu speed", "sum n=1024"): "choose from: baseline",
            marker("rate absent auto"): "rate is no kind",
            marker("rates"): "a kind and a run",
            marker("plot gpu rate ../a.png", "sum n=1024"): "a name that ends in .png",
            marker("cliffs gpu").replace(END, "Prose.\n") + marker("cliffs gpu"): "the marker needs",
            END: "starts this region",
        }
        for page, cause in mistakes.items():
            with self.subTest(page=page):
                said = self.refused("# A\n" + page)
                self.assertIn("sum.md:2: ", said)
                self.assertIn(cause, said)

    def test_a_plot_needs_klab(self) -> None:
        write_run(self.gpu, PAIR)
        self.assertIn("give --klab", self.refused(marker("plot gpu bars a.png", "sum")))

    @unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
    def test_a_plot_shows_just_the_named_problems(self) -> None:
        def drawn(*times: float) -> bytes:
            write_run(self.gpu, [row("auto", us, f"n={n}", size=str(n)) for n, us in zip((1, 32, 64), times)] + PAIR)
            self.figures(0, "--klab", str(KLAB))
            return self.page.with_name("a.png").read_bytes()

        self.page.write_text(marker("plot gpu rate a.png", "sum n=1,32"))
        first = drawn(1, 2, 3)
        self.assertTrue(first.startswith(b"\x89PNG"))
        self.assertIn('<img src="a.png"', self.page.read_text())
        self.assertEqual(drawn(1, 2, 30), first)
        self.assertNotEqual(drawn(1, 20, 3), first)
        self.page.with_name("a.png").unlink()
        self.assertIn("a.png is missing", self.figures(1, "--check"))
        self.assertIn("drew 0 rate plots", self.refused(marker("plot gpu rate a.png", "sum n=1"), "--klab", str(KLAB)))


if __name__ == "__main__":
    unittest.main()
