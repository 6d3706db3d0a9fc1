"""Mixtures of negative binomials: mixing laws, the distribution, estimators and fits."""
