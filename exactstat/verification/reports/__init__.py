"""What a verification found: as data, as text, as a page and as a plot."""
