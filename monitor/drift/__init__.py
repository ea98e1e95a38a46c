"""The rules of drift, as pure functions. docs/drift.md states them in words.

An observation passes through these modules once, in this order:

watch       the entry points: `observe`, `review`, `accept` and `retire`
matching    pairs each finding with its standing
findings    takes each pair in turn, and finds what is missing
standing    for one finding, takes the next three steps and moves its baseline
  losses      decides what is lost from the baseline, comparing through `terms`
  streak      decides whether that is confirmed, and whether it flaps
  wording     puts it in words
status      the watch as a whole: down or up, conclusive or not
expiry      evidence and certificates near their end
drift_incidents, incidents
            which incidents must be open, given all of the above

`context` is what they all know of the check, `scope` applies the site's config, `acceptance`
chooses what an `accept` takes, and `format_1` completes what an older database knew of a loss.
`health` sums up one check for the history, and `gate` answers for commands that check now and exit.
"""
