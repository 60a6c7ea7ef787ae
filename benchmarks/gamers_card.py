"""Whether a real game's learner leaves a GPU to the game: its frames on time, and its memory.

The game is a stand-in that works the card for a share of each frame, 60 times a second. The
learner is given steps far faster than a game would give them, so that it never runs out of work.
"""

import argparse
import itertools
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import torch

from benchmarks.running import running
from mikiri import runs
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.chunk import ChunkCodec
from mikiri_replay.streams import Producer
from tests.command import saved_status
from tests.makers import make_chunk
from tests.waiting import wait_until

FRAME_S = 1 / 60
CHUNK_EVERY_S = 0.05


def stand_in(share):
    """A function that draws one frame."""
    matrix = torch.randn(2048, 2048, device="cuda")

    def draw(products):
        began = time.perf_counter()
        for _ in range(products):
            matrix @ matrix
        torch.cuda.synchronize()
        return time.perf_counter() - began

    products = round(share * FRAME_S / (min(draw(50) for _ in range(5)) / 50))
    return lambda: draw(products)


def on_time(draw, seconds):
    late, frames = 0, round(seconds / FRAME_S)
    for _ in range(frames):
        took_s = draw()
        late += took_s > FRAME_S
        time.sleep(max(0, FRAME_S - took_s))
    return 1 - late / frames


def used_megabytes():
    query = "--query-gpu=memory.used", "--format=csv,noheader,nounits"
    return int(subprocess.check_output(["nvidia-smi", *query]).split()[0]) * 2**20 / 1e6


def feed(run, stop):
    spec, producer = RunFolder(run).manifest().spec, Producer(runs.live_store(str(run)), "feed:1")
    data = ChunkCodec(spec).encode(make_chunk(spec=spec))
    for number in itertools.count(1):
        producer.write({number: data})
        if stop.wait(CHUNK_EVERY_S):
            return


def measure(run, shares, seconds, options):
    draws = {share: stand_in(share) for share in shares}
    before, stop = used_megabytes(), threading.Event()
    with running("train", "duel", "--run", run, *options):
        wait_until(lambda: saved_status(run).get("hardware"), 120)
        alone = {share: on_time(draw, 2) for share, draw in draws.items()}
        threading.Thread(target=feed, args=(run, stop), daemon=True).start()
        wait_until(lambda: saved_status(run).get("updates"), 60)
        for share, draw in draws.items():
            updates, kept = saved_status(run)["updates"], on_time(draw, seconds)
            rate = (saved_status(run)["updates"] - updates) / seconds
            print(
                f"A game that needs {share:.0%} of the card: {kept:.1%} of frames on time"
                f" ({alone[share]:.1%} alone), beside {rate:.0f} updates a second"
            )
        print(f"{saved_status(run)['hardware']}: {used_megabytes() - before:,.0f} MB of the card")
        stop.set()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.6, 0.85])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("options", nargs="*", help="for `mikiri train`, after --")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch, "run"), args.shares, args.seconds, args.options)
