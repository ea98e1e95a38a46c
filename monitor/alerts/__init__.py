"""Who is told what, in which words, and the notifier that sends it."""
