"""OpenAPI 2.0, 3.0 and 3.1: the operations that a document offers, and what they lose."""
