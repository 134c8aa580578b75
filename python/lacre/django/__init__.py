"""Mounts a receiver in Django, and keeps its ids in the project's own database.

As an installed app, it brings the migration of lacre's tables and the command `lacre_work`.
"""

from lacre.django._store import DjangoStore
from lacre.django._view import view

__all__ = ["DjangoStore", "view"]
