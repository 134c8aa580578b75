import asyncio
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.module_loading import import_string

from lacre import AsyncReceiver, Receiver, WebhookError


class Command(BaseCommand):
    help = "Runs the handlers of a receiver's inbox. On SIGTERM or Ctrl-C it finishes those that are running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("receiver", help="its dotted path, such as shop.webhooks.receiver")
        parser.add_argument("--drain", action="store_true", help="end once nothing is due, and print the counts")
        parser.add_argument("--seconds", type=float, help="drain, and start nothing more after this long")
        parser.add_argument("--namespaces", help='serve every namespace with a prefix, such as "shop:*"')

    def handle(self, *_: object, **options: Any) -> None:
        try:
            receiver = import_string(options["receiver"].replace(":", "."))
        except ImportError as error:
            raise CommandError(error) from error
        if not isinstance(receiver, Receiver | AsyncReceiver):
            raise CommandError(f"{options['receiver']} is not a Receiver or an AsyncReceiver.")
        try:
            result: Any
            if options["drain"] or options["seconds"] is not None:
                result = receiver.drain(seconds=options["seconds"], namespaces=options["namespaces"])
            else:
                result = receiver.work(namespaces=options["namespaces"])
            if isinstance(receiver, AsyncReceiver):
                result = asyncio.run(result)
        except WebhookError as error:
            raise CommandError(error) from error
        except KeyboardInterrupt:
            return
        if result:
            self.stdout.write(", ".join(f"{count} {status}" for status, count in vars(result).items()))
