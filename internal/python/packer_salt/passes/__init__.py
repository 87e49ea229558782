"""Lets each salt-call go on from what earlier passes, attempts and boots have done."""
