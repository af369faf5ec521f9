"""The exceptions that programs catch around ONNX Runtime. Each is also one of Rabbet's."""

import rabbet


class Fail(rabbet.Error):
    """A failure that has no class of its own."""


class InvalidArgument(rabbet.InvalidInputError):
    """Names, arrays or options break a rule of the model or of one of its operators."""


class NoSuchFile(rabbet.InvalidModelError):
    """Nothing is at the model's path."""


class InvalidProtobuf(rabbet.InvalidModelError):
    """The bytes are not a well-formed model."""


# Rabbet does not tell a damaged file from a graph that breaks a rule, so a handler for either sees both.
InvalidGraph = InvalidProtobuf


class NotImplemented(rabbet.UnsupportedError):
    """The model is valid, and Rabbet cannot run it."""


class RuntimeException(rabbet.OutOfMemoryError):
    """The system refused memory."""


class EPFail(rabbet.Error):
    """Never raised. Programs catch it to fall back from a GPU."""


def translated(error: rabbet.Error) -> rabbet.Error:
    kinds = (InvalidArgument, InvalidProtobuf, NotImplemented, RuntimeException)
    return next((kind for kind in kinds if issubclass(kind, type(error))), Fail)(str(error))
