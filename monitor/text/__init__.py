"""Text, times, JSON and patterns: pure functions that know nothing of the monitor."""
