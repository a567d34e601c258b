from voicelab.profiles.admin import directory, layers, tenancy

__all__ = ["directory", "layers", "tenancy"]
