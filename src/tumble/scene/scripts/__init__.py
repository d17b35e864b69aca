"""Scripts, their timers and coroutines, the loop that calls them, and its runtime checks."""
