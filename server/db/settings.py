"""A key-value store shared by all replicas."""

from sqlalchemy import Connection, bindparam, delete, insert, select

from normstudy.server.db.models import Setting

SIGNING_KEY = "signing key"
DASHBOARD_KEY = "dashboard key"
STOPPING_RULE = "stopping rule"
LAUNCH = "launch"
PAUSED = "paused"  # while it exists, new participants are not admitted
NEVER_OPENED = "never opened"  # the value of PAUSED in a new study of a lab
VERSION = "version"  # in a lab, the id of the study's current version
MOVED_TO = "moved to"  # the address at which the study runs; see relocation.py
LAB_URL = "url"  # in a control database

_SELECT_VALUE = select(Setting.value).where(Setting.name == bindparam("name"))


def read_setting(connection: Connection, name: str) -> str | None:
    """Return the value of the setting `name`, or None if it is unset."""
    return connection.scalar(_SELECT_VALUE, {"name": name})


def write_setting(connection: Connection, name: str, value: str | None) -> None:
    """Replace or delete a setting.

    Parameters
    ----------
    connection
        From `Database.begin_exclusive`, unless no other writer uses `name`.
    name
        The setting's key.
    value
        The new value, or None to delete the setting.
    """
    connection.execute(delete(Setting).where(Setting.name == name))
    if value is not None:
        connection.execute(insert(Setting).values(name=name, value=value))
