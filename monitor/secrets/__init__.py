"""References to the operator's secrets, and masking their echo."""
