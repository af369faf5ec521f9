"""One exception for each of the engine's kinds of error."""


class Error(Exception):
    """Every error that Rabbet reports. The model that raised it stays usable."""


class InvalidModelError(Error):
    """The file cannot be read, or is not a well-formed model."""


class InvalidInputError(Error, ValueError):
    """Arrays or options break a rule of the model or of one of its operators."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, and Rabbet cannot serve it."""


class OutOfMemoryError(Error, MemoryError):
    """The system refused the memory that a load or a call needs."""


class InternalError(Error):
    """A bug in Rabbet."""
