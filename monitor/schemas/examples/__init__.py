"""Building values that a schema allows."""
