from django.apps import AppConfig


class LacreConfig(AppConfig):
    name = "lacre.django"
    label = "lacre"
