from typing import Any

from django.db import migrations

from lacre._coroutines import run_now
from lacre._stores.database import Database
from lacre.django._driver import DIALECTS, DjangoDriver


def create_tables(_apps: object, schema_editor: Any) -> None:
    connection = schema_editor.connection
    if connection.vendor in DIALECTS:
        database = Database(DjangoDriver(connection.alias), creates_tables=True)
        run_now(database.set_up(database.inbox_statements["setup"]))


class Migration(migrations.Migration):
    # Going back keeps the tables: without its ids, every done event could run again.
    operations = (migrations.RunPython(create_tables, migrations.RunPython.noop),)
