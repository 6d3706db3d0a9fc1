"""What a fit shows: its curves, the quantities that a report quotes, its summary and its plot."""
