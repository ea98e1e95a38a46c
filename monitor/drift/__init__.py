"""The rules of drift, as pure functions. docs/drift.md states them in words.

`judge` takes a watch's state and an observation, and gives the next state and the changes:

matching    pairs each finding with its standing
revisions   carries over a baseline that an older release set
remasked    recognises what that release masked otherwise
findings    takes each pair in turn, and finds what is missing
standing    for one finding, takes the next steps and moves its baseline
  losses      decides what is lost from the baseline, comparing through `terms`
  streak      decides whether that is confirmed, and whether it flaps
  unreviewed  keeps a text that came and went
  changes     records the facts
status      the watch as a whole: down or up, conclusive or not, with `staleness` and `expiry`

The daemon goes on through `watch`, where `drift_incidents` and `incidents` decide which incidents
must be open, `acceptance` what an `accept` takes, and `health` how history shows the check.
`context` is what they all know of the check, `scope` applies the site's config, and `verdict`
answers for the commands that check now and exit.
"""
