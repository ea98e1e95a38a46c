"""Building values that a schema allows, and validating them."""
