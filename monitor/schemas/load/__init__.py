"""From the bytes of a document to a graph of schemas."""
