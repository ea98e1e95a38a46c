"""Making the standard's calls, in its order, and holding back those that are not safe."""
