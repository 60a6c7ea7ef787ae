"""The newest weights: written whole by the learner, polled by producers."""

from mikiri_core.chunk import Token
from mikiri_replay.store import Store

# Weights change several times a second and are worthless after a restart, so they are kept out
# of the append-only file.
_WRITE_UNLOGGED = """
redis.set_repl(redis.REPL_NONE)
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'data', ARGV[2])
"""


def publish_weights(store: Store, token: Token, data: bytes) -> None:
    with store.talk() as client:
        client.eval(_WRITE_UNLOGGED, 1, store.weights, "{} {}".format(*token), data)


def stored_token(store: Store) -> Token | None:
    with store.talk() as client:
        text = client.hget(store.weights, "token")
    return Token(*map(int, text.split())) if text else None


def weights_other_than(store: Store, token: Token | None) -> bytes | None:
    """The stored weights if they are not these. After a restart, other can also mean older."""
    if stored_token(store) in (token, None):
        return None
    with store.talk() as client:
        data: bytes | None = client.hget(store.weights, "data")
    return data
