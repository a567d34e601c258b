from django.apps import AppConfig


class ProfilesConfig(AppConfig):
    name = "voicelab.profiles"
    verbose_name = "Profiles"
