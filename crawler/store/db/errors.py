"""Database exceptions, and the translation of driver errors to user-facing messages."""

from _byline.crawler.errors import CrawlerError


class StoreError(CrawlerError):
    """A database operation failed. The transaction was rolled back."""


class DatabaseUnavailableError(StoreError):
    """The database is locked or unreachable. A later retry may succeed."""


class TransactionConflictError(DatabaseUnavailableError):
    """PostgreSQL aborted the transaction after a deadlock or serialization failure. It can be retried immediately."""


def translate_driver_error(error: BaseException, database_name: str) -> StoreError:
    """Return the StoreError for a driver `error`, selected by SQLite result code or PostgreSQL SQLSTATE."""
    code = str(getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or "")
    detail = " ".join(str(error).split())
    for prefixes, error_class, message in _ERRORS_BY_CODE:
        if code.startswith(prefixes):
            return error_class(f"The database {database_name} {message} ({detail})")
    # psycopg sets no SQLSTATE if the server did not respond.
    if not code and type(error).__name__ in ("OperationalError", "ConnectionTimeout", "InterfaceError"):
        return DatabaseUnavailableError(f"The database {database_name} {_UNREACHABLE_MESSAGE} ({detail})")
    return StoreError(f"The database {database_name} reported an error: {detail}")


_NO_DATA_LOSS_NOTE = "No committed data was lost."
_UNREACHABLE_MESSAGE = "cannot be reached. Check BYLINE_DB, and that the server is running."
_ERRORS_BY_CODE: tuple[tuple[tuple[str, ...], type[StoreError], str], ...] = (
    (
        ("SQLITE_FULL", "53100"),
        StoreError,
        f"cannot be written: the disk is full. Free some space. {_NO_DATA_LOSS_NOTE}",
    ),
    (("SQLITE_IOERR",), StoreError, f"cannot be read or written: the disk is full or failing. {_NO_DATA_LOSS_NOTE}"),
    (
        ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03"),
        DatabaseUnavailableError,
        f"is locked by another program. End its transaction and try again. {_NO_DATA_LOSS_NOTE}",
    ),
    (
        ("SQLITE_READONLY", "25006", "42501"),
        StoreError,
        "is read-only. Grant this user write permission, or set BYLINE_DB to another database.",
    ),
    (("SQLITE_CANTOPEN",), StoreError, "cannot be opened. Check that its directory exists and is writable."),
    (("SQLITE_NOTADB",), StoreError, "is not a database. Set BYLINE_DB to another file."),
    (("SQLITE_CORRUPT",), StoreError, "is corrupt. Restore a backup, or try the .recover command of sqlite3."),
    (
        ("40001", "40P01"),
        TransactionConflictError,
        "aborted the transaction because of a conflict with another worker. Try again.",
    ),
    (("08", "57P", "53300", "25P03"), DatabaseUnavailableError, _UNREACHABLE_MESSAGE),
)
