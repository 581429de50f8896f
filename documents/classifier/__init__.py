"""Whether a figure is a block diagram, and the training of the network that tells."""
