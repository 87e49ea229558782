"""Finds what Salt and the states' own salt-calls leave in the guest, so that it can be removed."""
