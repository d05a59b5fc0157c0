"""`earlyrisk export`, `import`, `rescore` and `prune`. Each is safe on a store that is in use."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.model.errors import SettingError
from earlyrisk.service.cli import options

if TYPE_CHECKING:
    from earlyrisk.service.stores.contract import Store

app = typer.Typer()

_Cohorts = Annotated[
    list[str] | None,
    typer.Option(
        "--cohort", metavar="NAME", help="Only this cohort. May be repeated.", show_default="all"
    ),
]


@app.command()
def export(
    out: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")],
    data_dir: options.DataDirOption = None,
    redis_url: options.RedisOption = None,
    cohort: _Cohorts = None,
) -> None:
    """Write a whole store to one file, as a backup or to move it."""
    from earlyrisk.service.engine import transfer
    from earlyrisk.service.stores.opening import data_folder, open_store
    from earlyrisk.service.stores.sqlite_file import FILE_NAME

    if (
        out.resolve().name.startswith(FILE_NAME)
        and out.resolve().parent == data_folder(data_dir).resolve()
    ):
        raise SettingError(f"{out} is the store itself; name another file.")
    with closing(open_store(data_dir, redis_url, create=False)) as store:
        count = transfer.export(store, out, _chosen(store, cohort))
    typer.echo(f"Wrote {count} users to {out}. It holds their posts, unencrypted.", err=True)


@app.command("import")
def import_(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", exists=True, dir_okay=False, help="Written by `earlyrisk export`."
        ),
    ],
    data_dir: options.DataDirOption = None,
    redis_url: options.RedisOption = None,
) -> None:
    """Read an export into a store. Users who are already there are left as they are."""
    from earlyrisk.service.engine import transfer
    from earlyrisk.service.stores.opening import open_store

    with closing(open_store(data_dir, redis_url)) as store:
        count = transfer.import_into(store, file)
    typer.echo(f"Imported {count.users} users; {count.same} were there already.", err=True)
    if count.different:
        raise SettingError(
            f"{count.different} users are in the store with another history, and were left so. "
            f"To take the file's, erase them first, or import into an empty store."
        )


@app.command()
def rescore(
    data_dir: options.DataDirOption = None,
    redis_url: options.RedisOption = None,
    detector: options.ServedOption = None,
    cohort: _Cohorts = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Rebuild sets and rankings after a change of detectors. It raises no alert, and resumes."""
    from earlyrisk.service.stores.opening import open_store

    store = open_store(data_dir, redis_url, create=False)
    cohorts = _chosen(store, cohort)

    from earlyrisk.model.detector import load_detectors
    from earlyrisk.model.device import Device, keep_freed_memory, one_thread
    from earlyrisk.service.engine import rescoring
    from earlyrisk.service.engine.engine import Engine

    with one_thread():
        chosen = Device.choose(device, precision)
        detectors = load_detectors(options.served_specs(detector), device=chosen)
    keep_freed_memory()
    with Engine(detectors, store) as engine:
        count = sum(rescoring.rescore(engine, each) for each in cohorts)
    names = ", ".join(each.name for each in detectors)
    typer.echo(f"Rescored {count} users. All are now up to date under {names}.", err=True)


@app.command()
def prune(
    days: Annotated[
        float,
        typer.Option(
            "--retention-days",
            envvar="EARLYRISK_RETENTION_DAYS",
            min=0,
            max=36_500,
            help="Remove posts that are older.",
        ),
    ],
    data_dir: options.DataDirOption = None,
    redis_url: options.RedisOption = None,
    cohort: _Cohorts = None,
) -> None:
    """Remove old posts for good, with their vectors and decisions."""
    from earlyrisk.model.device import Device
    from earlyrisk.model.progress import progress
    from earlyrisk.service.engine import pruning
    from earlyrisk.service.engine.archive import Archive
    from earlyrisk.service.stores.opening import open_store

    before, count = datetime.now(UTC) - timedelta(days), pruning.Pruned()
    with closing(open_store(data_dir, redis_url, create=False)) as store:
        archive = Archive(store, Device.choose("cpu", "fp32"))
        keys = [key for each in _chosen(store, cohort) for key in pruning.due(store, each, before)]
        with progress("Pruning", len(keys)) as advance:
            for key in keys:
                pruning.prune(store, archive, [key], before, count)
                advance(1)
        store.sweep()
    typer.echo(f"Removed {count.posts} posts, and {count.users} users with none left.", err=True)


def _chosen(store: "Store", named: Sequence[str] | None) -> list[str]:
    from earlyrisk.service.engine.records import cohorts_of

    held = list(cohorts_of(store))
    if unknown := set(named or ()) - set(held):
        raise SettingError(
            f"The store has no cohort {min(unknown)}; it has {', '.join(held) or 'none'}."
        )
    return list(dict.fromkeys(named or held))
