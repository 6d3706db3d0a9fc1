"""The best arm and trees, by the trapezoid rule, with each F from sinc interpolation."""
