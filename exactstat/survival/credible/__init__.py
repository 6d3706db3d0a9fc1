"""Credible intervals and draws from the posterior, in doubles with proven bounds."""
