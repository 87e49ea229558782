"""Tells the plugin what Salt is doing, and what has gone wrong."""
