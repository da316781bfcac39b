"""Formulas, machine files, task files and imported worlds."""
