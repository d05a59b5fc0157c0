"""Errors that a user can act on. Their messages name the cause and never quote a post."""


class EarlyRiskError(Exception):
    """The root of every error that earlyrisk raises on purpose."""


class InputError(EarlyRiskError):
    """A corpus, a labels file or a decisions file cannot be used as it is."""


class SettingError(EarlyRiskError):
    """An option, or a combination of options, makes no sense."""


class ModelError(EarlyRiskError):
    """A model or its encoder cannot be found, loaded or written."""
