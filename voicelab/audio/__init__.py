"""Decoding and resampling audio, free of Django."""
