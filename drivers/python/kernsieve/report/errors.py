"""The failures that end a command with one line."""


class Failure(Exception):
    status = 1


class BadInput(Failure):
    status = 2
