#!/usr/bin/env python3
"""make_movie.py [N]: writes a made-up table of localisations, movie.csv, and the drift in it, true-drift.csv.

The table has N x 20,000 rows (default 1), in a field of N x 100 square micrometres.
"""
import math
import random
import sys

FRAMES: int = 5000
PER_FRAME: int = 4
RINGS: int = 60
SITES_ON_A_RING: int = 8
RING_RADIUS_NM: float = 55.0
FIELD_NM: float = 10000.0
PRECISION_NM: float = 10.0


def drift(frame: int) -> tuple[float, float]:
    time = frame / FRAMES
    return 120 * (1 - math.exp(-3 * time)), 40 * math.sin(2 * math.pi * time)


def make_sites(draws: random.Random, scale: int) -> list[tuple[float, float]]:
    """Rings of eight, like nuclear pores: the drift smears them, and the correction brings them back."""
    side = FIELD_NM * math.sqrt(scale)
    centres = [(draws.uniform(0, side), draws.uniform(0, side)) for _ in range(RINGS * scale)]
    angles = [2 * math.pi * i / SITES_ON_A_RING for i in range(SITES_ON_A_RING)]
    return [(x + RING_RADIUS_NM * math.cos(a), y + RING_RADIUS_NM * math.sin(a)) for x, y in centres for a in angles]


def main(arguments: list[str]) -> None:
    size = arguments[0] if arguments else "1"
    if len(arguments) > 1 or not size.isdecimal() or int(size) < 1:
        sys.exit("usage: make_movie.py [N], which writes N x 20,000 rows to movie.csv, and true-drift.csv")
    draws = random.Random(1)
    sites = make_sites(draws, int(size))
    with open("movie.csv", "w", encoding="utf-8") as movie, open("true-drift.csv", "w", encoding="utf-8") as truth:
        movie.write("frame,x [nm],y [nm]\n")
        truth.write("frame,x,y\n")
        for frame in range(FRAMES):
            dx, dy = drift(frame)
            truth.write(f"{frame},{dx:.3f},{dy:.3f}\n")
            for x, y in draws.sample(sites, PER_FRAME * int(size)):
                seen_x, seen_y = draws.gauss(x + dx, PRECISION_NM), draws.gauss(y + dy, PRECISION_NM)
                movie.write(f"{frame},{seen_x:.1f},{seen_y:.1f}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
