"""Training of the reader's networks. It needs torch, which reading does not."""
