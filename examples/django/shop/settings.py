import os

INSTALLED_APPS = ["lacre.django", "shop"]
ROOT_URLCONF = "shop.urls"
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
SECRET_KEY = os.environ.get("SECRET_KEY", "for development only")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# With PGDATABASE, psycopg reads the host and the user from PostgreSQL's other variables.
if "PGDATABASE" in os.environ:
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}

WEBHOOK_SECRET = os.environ["WEBHOOK_SECRET"]
WEBHOOK_IS_LIVE = os.environ.get("WEBHOOK_MODE") != "test"
