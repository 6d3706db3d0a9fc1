"""Values: tables of numbers, and the double-double balls that round many of them at once."""
