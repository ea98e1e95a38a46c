"""The running service: it wires the parts together and keeps them going."""
