"""Write examples/subscribers.csv: a table of survivors, simulated for two plans.

Each subscriber has its own chance of leaving in a month, drawn from a Beta law.

    python examples/simulate_subscribers.py > examples/subscribers.csv
"""

import random

SEED = 2028
MONTHS = 8
PLANS = {"basic": (1200, 0.8, 2), "premium": (500, 0.7, 5)}  # subscribers, alpha, beta

rng = random.Random(SEED)
print(f"# Simulated data: made by simulate_subscribers.py with seed {SEED}")
print("plan,month,active")
for plan, (subscribers, alpha, beta) in PLANS.items():
    active = [rng.betavariate(alpha, beta) for _ in range(subscribers)]
    for month in range(MONTHS + 1):
        print(f"{plan},{month},{len(active)}")
        active = [chance for chance in active if rng.random() >= chance]
