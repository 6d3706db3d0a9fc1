"""The Beta law, the ordered-Beta integral K⁻¹, and the probabilities of orders."""
