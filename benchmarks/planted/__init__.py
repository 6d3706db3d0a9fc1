"""How many planted numerical faults the verifier catches and names: python -m benchmarks.planted"""
