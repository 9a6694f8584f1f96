#!/usr/bin/env python3
"""round_pore.py [N]: writes the original author's set-up, N x N cells (default 1024), into the working directory."""
import json
import math
import sys
from array import array

LENGTH: float = 20.0
POROSITY: float = 0.005


def write_material(n: int) -> None:
    centres = [LENGTH * (i / (n - 1) - 0.5) for i in range(n)]
    solid = bytes(x * x + y * y >= POROSITY * LENGTH**2 / math.pi for y in centres for x in centres)
    with open("matrix.dat", "wb") as file:
        file.write(solid)
    for name, modulus in ("K.dat", 1.0), ("G.dat", 0.01):
        with open(name, "wb") as file:
            array("f", (modulus if cell else 0.01 * modulus for cell in solid)).tofile(file)


def write_config(n: int) -> None:
    """dx, dy, dt and the damping are left out: klab-elastic derives them by the author's rules."""
    config = {
        "matrix": "matrix.dat", "K": "K.dat", "G": "G.dat", "rho0": 1.0,
        "mesh_size": [n, n], "phys_size": [LENGTH, LENGTH],
        "load_value": -1.5e-5, "load_type": [4, -2, 0],
        "niter": 100000, "eiter": 1e-10, "output_step": 10000, "devices": 0,
    }
    with open("config.json", "w", encoding="utf-8") as file:
        json.dump(config, file, indent=1)


def main(arguments: list[str]) -> None:
    size = arguments[0] if arguments else "1024"
    if len(arguments) > 1 or not size.isdecimal() or int(size) < 2:
        sys.exit("usage: round_pore.py [N], where N, the cells along a side, is at least 2")
    write_material(int(size))
    write_config(int(size))


if __name__ == "__main__":
    main(sys.argv[1:])
