"""Judging against a baseline with no daemon and no database.

memory      what the daemon keeps of a site in SQLite, kept for one run
locking     `lock`: what holds now, as a baseline
verifying   `verify`: what is lost from that baseline
lock_file   the format of `xenia-monitor.lock`
documents   `compare`: a file as an observation
"""
