"""The suite's pytest options. Mistakes in them are reported before anything heavy is imported."""

from __future__ import annotations

import pytest

from pca_conformance.candidates.specs import resolve_spec
from pca_conformance.engine.settings import RUN_OPTIONS, resolve_settings
from pca_conformance.reports.escaping import make_printable


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pca-conformance")
    for name, keywords in RUN_OPTIONS.items():
        group.addoption(f"--conformance-{name}", **keywords)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    options = {name: config.getoption(f"--conformance-{name}") for name in RUN_OPTIONS}
    options["in-process"] |= bool(config.getoption("usepdb", False))
    try:
        settings = resolve_settings(options | {"impl": config.getoption("pca_impl")})
        if not settings.impl:
            raise ValueError("name the PCA to judge, as in: pytest conformance --impl=numpy")
        spec = resolve_spec(settings.impl)
        from pca_conformance.engine.starting import start_executor

        # The worker loads the candidate while this process imports the engine.
        if started := None if settings.in_process else start_executor(spec, settings.declared):
            config.add_cleanup(started[0].close)
        from pca_conformance.engine.run import Run
        from pca_conformance.pytest_plugin.session import ConformancePlugin

        run = Run(spec, settings, started=started)
    except (ValueError, OSError) as error:
        raise pytest.UsageError(make_printable(str(error))) from None
    config.add_cleanup(run.evaluator.close)
    config.pluginmanager.register(ConformancePlugin(config, run), "pca-conformance-session")
