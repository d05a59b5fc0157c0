"""From the two flags that name a store to the store."""

from pathlib import Path

import platformdirs

from earlyrisk.model.errors import SettingError
from earlyrisk.service.stores.contract import Store
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore
from earlyrisk.service.stores.sqlite_file import FILE_NAME


def data_folder(data_dir: Path | None = None) -> Path:
    return data_dir or platformdirs.user_data_path("earlyrisk")


def open_store(data_dir: Path | None, redis_url: str | None, *, create: bool = True) -> Store:
    if data_dir and redis_url:
        raise SettingError("Give --data-dir or --redis-url, not both.")
    if redis_url:
        return RedisStore(redis_url, create=create)
    folder = data_folder(data_dir)
    if not (create or (folder / FILE_NAME).exists()):
        raise SettingError(f"There is no store in {folder}. Give --data-dir or --redis-url.")
    return SqliteStore(folder)
