from django.db import close_old_connections, connections

from lacre._threads import Framework, frameworks


class _Django(Framework):
    def between_calls(self) -> None:
        # Connecting for each event would take longer than most handlers do.
        for connection in connections.all(initialized_only=True):
            if connection.errors_occurred or getattr(connection, "pool", None):
                connection.close_if_unusable_or_obsolete()

    def at_rest(self) -> None:
        close_old_connections()

    def at_end(self) -> None:
        connections.close_all()

    def pins_thread(self) -> bool:
        return any(map(is_in_test, connections.all(initialized_only=True)))


def is_in_test(connection: object) -> bool:
    """Whether it is in a TestCase's transaction, which no other connection can see into."""
    blocks = getattr(connection, "atomic_blocks", None)
    return bool(blocks and getattr(blocks[0], "_from_testcase", False))


def look_after_connections() -> None:
    """Has lacre's threads close Django's connections, as a request's thread does."""
    frameworks.setdefault("django", _Django())
