"""Turns TOML files and watchlists into the model, or into errors that name their fix."""
