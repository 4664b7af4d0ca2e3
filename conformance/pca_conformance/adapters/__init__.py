"""Bundled adapters: one module each, named as in `--impl`, with `-` written `_`.

A module has `VARIANTS`, the names that may follow a colon, and `make_adapter(variant) -> Adapter`, where the
empty variant is the default. It imports its library only inside that call.
"""
