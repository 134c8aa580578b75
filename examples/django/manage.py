"""A shop that records each payment once.

pip install django ../..
export WEBHOOK_SECRET=whsec_… WEBHOOK_MODE=test
python manage.py test
python manage.py migrate && python manage.py runserver
"""

import os

from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
execute_from_command_line()
