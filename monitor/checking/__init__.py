"""Running one check, here or on a worker."""
