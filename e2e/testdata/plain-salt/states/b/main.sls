uploaded: test.nop
