"""GapOrLink where one schema refuses what another allows."""
