"""The rules of drift, as pure functions. docs/drift.md states them in words.

terms       whether a finding promises less than it did
streak      when a change is confirmed, and when it is flapping
standing    one finding, from one observation to the next
scope       `require`, `only` and `ignore`
baseline    all the findings of a watch
tally       the watch as a whole: down or up, conclusive or not
expiry      evidence and certificates near their end
incidents   which incidents must be open, given all of the above
wording     what an incident says
watch       the entry points: `observe`, `review`, `accept` and `retire`
"""
