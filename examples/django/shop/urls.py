from django.urls import path

import lacre.django
from shop.webhooks import receiver

urlpatterns = [path("hooks", lacre.django.view(receiver))]
