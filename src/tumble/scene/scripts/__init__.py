"""Scripts, the loop that calls them and their timers, and the watch on their mistakes."""
