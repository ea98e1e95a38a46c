"""The standard's definitions, as pure functions. Each takes time in step with its input's size."""
