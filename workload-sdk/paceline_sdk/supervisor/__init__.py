"""Runs one member of a system, and carries out its events.

It is the member's parent, so it can start the member again in the same container, with the same address and
volumes. Only systems that an event names have one. `timetable.py` decides what is due, `member.py` does it,
and `reporter.py` talks to the coordinator. `portable.py` lets it run in an image that has no Python.
"""
