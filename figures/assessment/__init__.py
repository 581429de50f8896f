"""Labelling the figures of a transfer run, and analysing the labels."""
