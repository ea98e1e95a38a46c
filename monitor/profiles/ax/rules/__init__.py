"""The standard's definitions, as pure functions. Each runs in linear time."""
