stale-beside-init: test.nop
