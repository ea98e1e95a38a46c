"""The frozen types that every other part shares. Nothing here imports the rest of the package."""
