stale-in-an-earlier-root: test.nop
