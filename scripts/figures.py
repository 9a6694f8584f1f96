#!/usr/bin/env python3
"""Rewrites the marked regions of README.md and docs/ from the runs in results/, and redraws their plots.

The exit status is 1 if --check finds a difference, and 2 for bad input or a failed write. Nothing is replaced until
every table and plot has been made. CONTRIBUTING.md describes the markers.
"""

import argparse
import difflib
import os
import sys
from pathlib import Path

from published import Error, tables
from published.plots import Plot
from published.regions import Region, page_text, read_page
from published.runs import Run


class Figures:
    """What the pages of one tree should hold."""

    def __init__(self, root: Path) -> None:
        self.results = root / "results"
        self.runs: dict[str, Run] = {}
        self.absent: set[Path] = set()
        self.plots: dict[Path, Plot] = {}
        self.errors: list[str] = []
        self.pages = {page: self.filled(page) for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]}
        if self.errors:
            raise Error("\n".join(self.errors))

    def filled(self, page: Path) -> str:
        parts = read_page(page)
        for region in (part for part in parts if isinstance(part, Region)):
            try:
                body = self.body(region)
                region.body = body and f"\n{body}\n"
            except Error as error:
                self.errors.append(f"{page}:{region.line}: {error}")
        return page_text(parts)

    def body(self, region: Region) -> str:
        kind, name, words = region.heading()
        if kind != "plot" and kind not in tables.KINDS:
            raise Error(f"{kind} is no kind of region; choose from: plot {' '.join(tables.KINDS)}")
        folder = self.results / name
        source = folder / f"{kind}.csv" if kind in ("profile", "programs", "study") and folder.exists() else folder
        if not source.exists():
            self.absent.add(source)
            return ""
        if name not in self.runs:
            self.runs[name] = Run(folder)
        if kind != "plot":
            return tables.KINDS[kind](self.runs[name], region, words)
        plot = Plot(self.runs[name], region, words)
        if self.plots.setdefault(plot.path, plot) is not plot:
            raise Error(f"another marker draws {plot.path}")
        return plot.tag()

    def stale_pages(self) -> dict[Path, str]:
        return {page: text for page, text in self.pages.items() if text != page.read_text(encoding="utf-8")}


def check(figures: Figures) -> bool:
    """A plot only has to be there: its pixels differ between versions of gnuplot."""
    stale, missing = figures.stale_pages(), [path for path in figures.plots if not path.is_file()]
    for page, text in stale.items():
        old = page.read_text(encoding="utf-8").splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(old, text.splitlines(keepends=True), str(page), "the runs", n=0))
    for path in missing:
        print(f"{path} is missing")
    if stale or missing:
        print("The pages differ from the runs in results/. scripts/figures.py rewrites them.")
    return not stale and not missing


def replace_all(contents: dict[Path, bytes]) -> None:
    """All are written before any is renamed, so that a full disk changes nothing."""
    parts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in contents}
    try:
        for path, part in parts.items():
            part.write_bytes(contents[path])
        for path, part in parts.items():
            part.replace(path)
            print(f"Wrote {path}")
    finally:
        for part in parts.values():
            part.unlink(missing_ok=True)


def rewrite(figures: Figures, klab: Path) -> None:
    drawn = {path: plot.draw(klab) for path, plot in figures.plots.items()}
    changed = {path: image for path, image in drawn.items() if not path.exists() or path.read_bytes() != image}
    replace_all(changed | {page: text.encode() for page, text in figures.stale_pages().items()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; show how the pages differ from the runs")
    parser.add_argument("--klab", type=Path, help="the executable that draws the plots; default: ROOT/build/klab")
    here = Path(os.path.relpath(Path(__file__).resolve().parents[1]))
    parser.add_argument("--root", type=Path, default=here, help="has README.md, docs/ and results/; default: this tree")
    options = parser.parse_args()
    try:
        figures = Figures(options.root)
        for path in sorted(figures.absent):
            print(f"There is no {path}, so its regions are empty.")
        if options.check:
            return 0 if check(figures) else 1
        rewrite(figures, options.klab or options.root / "build" / "klab")
        return 0
    except (Error, OSError) as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
