from django.db import models


class Payment(models.Model):
    payment_intent = models.TextField()
    centavos = models.BigIntegerField()
