"""What several profiles use."""
