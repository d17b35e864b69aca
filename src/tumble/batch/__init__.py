"""Runs many simulations at once: copies of one world (`worlds`), or sweeps (`sweeping`)."""
