"""The best arm, by the trapezoid rule in t = logit u, with each F from Taylor steps."""
