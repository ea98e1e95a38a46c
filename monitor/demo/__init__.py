"""`xenia-monitor demo`: the real daemon, two sample sites and a receiver, all on loopback."""
