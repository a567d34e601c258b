from importlib.metadata import version

VERSION = version("django-voice-lab")
