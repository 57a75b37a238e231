"""Fits the benefit network. Not installed with the package."""
