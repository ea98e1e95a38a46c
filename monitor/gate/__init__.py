"""Judging against a baseline with no daemon and no database.

memory      what the daemon keeps of a site in SQLite, kept for one run
locking     `lock`: what holds now, as a baseline
verifying   `verify`: what is lost from that baseline
lock_file   the format of `xenia-monitor.lock`
sides       `compare`: a file, a URL or a revision in `git`, with its linked files
documents   those bytes as an observation
review      the verdict, given the causes that are accepted
locating    the file and line of a change
"""
