"""Files and messages in; examples, requests and replies out. One reader serves every command."""

from streamtext.records.examples import ExampleParser
from streamtext.records.files.input_file import InputFile
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.records.rejects import RejectLog
from streamtext.records.requests import RequestParser, Requests

__all__ = [
    "ExampleParser",
    "InputFile",
    "Layout",
    "Messages",
    "RejectLog",
    "RequestParser",
    "Requests",
]
