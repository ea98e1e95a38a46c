"""Every change of state: a function and a transaction each."""
