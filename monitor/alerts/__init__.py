"""Who is told what, in which words, and the courier that takes it to them."""
