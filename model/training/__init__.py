"""Fitting a checkpoint to labelled answers. Serving imports nothing from here."""
