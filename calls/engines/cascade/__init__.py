"""The cascade engine: speech detection, transcription, retrieval, chat and speech, each model reached over HTTP."""
