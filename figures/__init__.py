"""SIVIA-RSI: draw a paper's method figure, check it, and improve the drawing skill."""
