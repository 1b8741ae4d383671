"""Plumbing that every layer shares: arguments, arrays, results and warnings."""
