"""A count of a run's steps that owes nothing to the learner's."""

from collections import Counter
from contextlib import closing

from mikiri import runs
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import ChunkCodec
from mikiri_replay.redis_store import sequence_number
from tests.command import episodes, saved_status
from tests.waiting import wait_until


def assert_counted_once(run, log):
    """`log` is where the Witness toy wrote down its games."""
    rows, ended = Counter(row["score"] for row in episodes(run)), set(log.read_text().split())
    assert set(rows.values()) == {1} and len(rows) == saved_status(run)["games"]
    # The actor that was killed may have been inside the very step that ends a game.
    assert rows.keys() <= ended and len(ended - rows.keys()) <= 2


class Ledger:
    """Every chunk that Redis has been seen to hold, and so has acknowledged."""

    def __init__(self, run):
        self._folder = RunFolder(run)
        self._codec = ChunkCodec(self._folder.manifest().spec)
        self._streams, self._cursors = {}, {}

    def update(self):
        with closing(runs.live_store(str(self._folder.path))) as store, store.talk() as client:
            for name in map(bytes.decode, client.smembers(store.streams)):
                chunks = self._streams.setdefault(name, [])
                for entry, fields in client.xrange(store.stream(name), len(chunks) + 1):
                    assert sequence_number(entry) == len(chunks) + 1, f"{name} has a gap"
                    chunk = self._codec.decode(fields[b"chunk"])
                    chunks.append((len(chunk), chunk.episode))

    def check(self):
        """Waits for all that Redis has held so far to be counted, and counted once."""
        self.update()
        seen = {name: len(chunks) for name, chunks in self._streams.items()}
        progress = wait_until(lambda: self._progress_past(seen))
        self.update()
        counted = [
            chunk
            for name, chunks in self._streams.items()
            for chunk in chunks[: self._cursors.get(name, 0)]
        ]
        assert sum(steps for steps, _ in counted) == progress.status.env_steps
        rows = episodes(self._folder.path)[: progress.status.games]
        scores = sorted(float(row["score"]) for row in rows)
        assert scores == sorted(episode.score for _, episode in counted if episode)
        assert {row["length"] for row in rows} <= {"40"}

    def _progress_past(self, lengths):
        progress = self._folder.progress()
        self._cursors = progress.cursors
        if all(self._cursors.get(name, 0) >= length for name, length in lengths.items()):
            return progress
        return None
