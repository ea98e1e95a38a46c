"""Finding where one schema refuses what another allows."""
