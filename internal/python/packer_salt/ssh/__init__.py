"""Both ends of salt-ssh: the one on the host, and the one in the guest."""
