"""Identities: a search for a counterexample, a search for a proof, and the checker of proofs."""
