"""Sums of small trees."""
