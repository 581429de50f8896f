"""What follows from a graph: transfer functions, loops, paths and exact answers."""
