from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class PhoneConfig(AppConfig):
    name = "calls.phone"
    verbose_name = "Phone"
    navigation = [
        Tab(Section.TEST, 20, "Call my phone", "phone:my_phone"),
        Tab(Section.SETTINGS, 40, "Twilio", "admin:phone_twilioaccount_changelist"),
    ]
