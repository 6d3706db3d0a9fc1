"""How a curve is estimated: by the default isotonic fit, or by Oh's posterior on cells of time."""
