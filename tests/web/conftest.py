from tests.live.conftest import _plain_environment, joint, server, start, until, write

__all__ = ["_plain_environment", "joint", "server", "start", "until", "write"]
