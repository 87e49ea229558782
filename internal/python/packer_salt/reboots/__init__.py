"""Notices that a state reboots the guest, and stops Salt for that."""
