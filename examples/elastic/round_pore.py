#!/usr/bin/env python3
"""round_pore.py [N]: writes the original author's set-up, N x N cells (default 1024), into the working directory."""
import json
import math
import sys
from array import array

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
length, porosity = 20.0, 0.005
centres = [length * (i / (n - 1) - 0.5) for i in range(n)]
solid = bytes(x * x + y * y >= porosity * length**2 / math.pi for y in centres for x in centres)

with open("matrix.dat", "wb") as file:
    file.write(solid)
for name, modulus in ("K.dat", 1.0), ("G.dat", 0.01):
    with open(name, "wb") as file:
        array("f", (modulus if cell else 0.01 * modulus for cell in solid)).tofile(file)

# dx, dy, dt and the damping are left out: klab-elastic derives them by the author's rules.
config = {
    "matrix": "matrix.dat", "K": "K.dat", "G": "G.dat", "rho0": 1.0,
    "mesh_size": [n, n], "phys_size": [length, length],
    "load_value": -1.5e-5, "load_type": [4, -2, 0],
    "niter": 100000, "eiter": 1e-10, "output_step": 10000, "devices": 0,
}
with open("config.json", "w") as file:
    json.dump(config, file, indent=1)
