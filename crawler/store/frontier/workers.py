"""Worker registration and heartbeats. A lease is valid while its worker sends heartbeats."""

import os
import socket
import uuid
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import psutil
from sqlalchemy import ColumnElement, Connection, delete, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.frontier import hosts as host_rows
from _byline.crawler.store.tables.frontier import frontier, quotas, workers

HEARTBEAT_INTERVAL_SECONDS = 1.0
# Including one heartbeat interval and a host delay, another machine takes over within the documented 60 s.
LEASE_TIMEOUT_SECONDS = 45.0
# Quotas are kept this long, in case another worker of the run starts late.
QUOTA_TTL_SECONDS = 3600.0


def get_machine_id() -> str:
    """Return the host name and PID namespace. Containers can share a host name but not their process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino}" if namespace.exists() else socket.gethostname()


def is_process_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class WorkerRegistration:
    """The row of this process in the `workers` table."""

    def __init__(self, run_id: str, command: str, delay_seconds: float) -> None:
        self.id = uuid.uuid4().hex[:16]
        self._delay_seconds = delay_seconds
        self._row = {"id": self.id, "run": run_id, "machine": get_machine_id(), "pid": os.getpid(), "command": command}

    def send_heartbeat(self, connection: Connection) -> int:
        """Renew this worker's leases and release those of dead workers. Return the number of live workers."""
        now = host_rows.get_timestamp(connection)
        statement = build_upsert(connection, workers).values(**self._row, started_at=now, heartbeat_at=now)
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_={"heartbeat_at": now}))
        worker_rows = connection.execute(select(workers)).all()
        dead_worker_ids = [
            row.id
            for row in worker_rows
            if row.heartbeat_at < now - LEASE_TIMEOUT_SECONDS
            or (row.machine == self._row["machine"] and not is_process_running(row.pid))
        ]
        if dead_worker_ids:
            connection.execute(delete(workers).where(workers.c.id.in_(dead_worker_ids)))
        self._release_matching_leases(connection, frontier.c.worker.not_in(select(workers.c.id)))
        return len(worker_rows) - len(dead_worker_ids)

    def release_leases(self, connection: Connection, except_ids: Collection[int] = ()) -> None:
        """Requeue this worker's leases, except the frontier rows in `except_ids`."""
        self._release_matching_leases(connection, (frontier.c.worker == self.id) & frontier.c.id.not_in(except_ids))

    def unregister_worker(self, connection: Connection) -> None:
        self.release_leases(connection)
        connection.execute(delete(workers).where(workers.c.id == self.id))
        is_run_finished = quotas.c.run.not_in(select(workers.c.run))
        connection.execute(
            delete(quotas).where(
                is_run_finished, quotas.c.created_at < host_rows.get_timestamp(connection) - QUOTA_TTL_SECONDS
            )
        )

    def _release_matching_leases(self, connection: Connection, condition: ColumnElement[bool]) -> None:
        statement = update(frontier).where(frontier.c.state == "leased", condition).values(state="waiting", worker=None)
        rows = connection.execute(statement.returning(frontier.c.host, frontier.c.priority)).all()
        host_rows.update_queue_summary(connection, ((host, priority, 1) for host, priority in rows))
        for host, lease_count in sorted(Counter(row.host for row in rows).items()):
            host_rows.release_abandoned_slots(connection, host, lease_count, self._delay_seconds)
