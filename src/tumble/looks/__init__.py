"""What every way of showing a scene shares: triangles, colours, framing, traced pictures."""
