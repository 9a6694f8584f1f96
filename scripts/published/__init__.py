"""From the runs in results/ to the docs: the parts of figures.py and cliffs.py.

    runs       reads a run, and finds a problem's rows
    regions    finds a page's markers, and the problems that they name
    tables     fills a region with rates, counters, a machine or its cliffs
    programs   fills one with the programs' times
    lorenz96   fills one with the Lorenz-96 study
    plots      draws a region's plot with `klab report`
    cliffs     judges `auto` against `baseline`
    markdown   numbers, text and tables
"""


class Error(Exception):
    """Bad input or a failed write. The scripts print it, and exit with status 2."""
