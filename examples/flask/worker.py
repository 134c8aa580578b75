"""Runs the handlers of app.py's inbox. Several may run at once.

WEBHOOK_SECRET=whsec_… python worker.py
"""

from app import receiver

receiver.work()
