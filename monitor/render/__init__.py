"""The words and the JSON that commands, pages and alerts share."""
