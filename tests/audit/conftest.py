from tests.teaching.conftest import command

__all__ = ["command"]
