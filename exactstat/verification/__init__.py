"""Checking other software against certified references."""
