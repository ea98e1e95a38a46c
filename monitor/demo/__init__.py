"""`xenia-monitor demo`: the real daemon, a sample shop and a receiver, all on loopback."""
