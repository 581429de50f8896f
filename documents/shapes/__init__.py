"""From the shapes and connectors that draw.io and PowerPoint files hold, to a graph."""
