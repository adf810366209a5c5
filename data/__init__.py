"""Bundled datasets, the printed numbers and our results, installed as ``milpaper.data``."""
