"""Judging against a baseline with no daemon and no database, by the rules in `drift/gate.py`.

documents   `compare`: one document is the baseline of another
lock_file   the format of `xenia-monitor.lock`
checks      `lock` and `verify`: check now, and try again before blaming a blip
"""
