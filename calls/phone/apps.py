from django.apps import AppConfig


class PhoneConfig(AppConfig):
    name = "calls.phone"
    verbose_name = "Phone"
    navigation = [
        {"section": "Lab", "title": "Call my phone", "icon": "ring_volume", "link": "phone:my_phone", "order": 22},
        {
            "section": "Setup",
            "title": "Twilio",
            "icon": "settings_phone",
            "link": "admin:phone_twilioaccount_changelist",
            "order": 40,
        },
    ]
