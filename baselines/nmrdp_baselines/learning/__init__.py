"""Rewards learned from logged episodes."""
