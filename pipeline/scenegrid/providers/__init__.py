"""Reaching models: one small adapter per wire format, one client, and prices."""
