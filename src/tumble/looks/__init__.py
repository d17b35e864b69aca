"""What every way of showing a scene shares: triangles, colours and framing. It draws nothing."""
