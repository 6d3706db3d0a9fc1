"""Write examples/waiting.csv: cycles to conception, simulated for two clinics.

Each couple has its own chance per cycle, drawn from a Beta law, and is followed for 12 cycles.

    python examples/simulate_waiting.py > examples/waiting.csv
"""

import random
from collections import Counter

SEED = 2027
FOLLOW_UP = 12
CLINICS = {"north": (400, 3, 5), "south": (250, 2, 7)}  # couples, alpha, beta

rng = random.Random(SEED)
print(f"# Simulated data: made by simulate_waiting.py with seed {SEED}")
print("clinic,cycles,couples,conceived")
for clinic, (couples, alpha, beta) in CLINICS.items():
    waits = Counter()
    for _ in range(couples):
        chance = rng.betavariate(alpha, beta)
        cycle = next((y for y in range(1, FOLLOW_UP + 1) if rng.random() < chance), None)
        waits[cycle or FOLLOW_UP, cycle is None] += 1
    for (cycles, censored), count in sorted(waits.items()):
        print(f"{clinic},{cycles},{count},{int(not censored)}")
