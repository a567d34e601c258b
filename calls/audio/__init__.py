"""A live call's audio: codecs, pacing, denoising and hearing speech."""
