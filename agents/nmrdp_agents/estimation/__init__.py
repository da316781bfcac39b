"""Estimators and planners that several agents share."""
