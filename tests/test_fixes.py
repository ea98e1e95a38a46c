"""The commands that messages give for faults of the installation."""

import os
import sys

import pytest

from monitor import fixes


@pytest.mark.parametrize(
    ("user", "in_venv", "sudo"), [(999, True, "sudo "), (0, True, ""), (999, False, "")]
)
def test_an_extra_for_the_services_venv_is_installed_with_sudo(monkeypatch, user, in_venv, sudo):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(sys, "prefix", "/")
    monkeypatch.setattr(sys, "base_prefix", "/usr" if in_venv else "/")
    monkeypatch.setattr(sys, "executable", "/bin/python")
    wanted = f"run {sudo}/bin/python -m pip install 'xenia-monitor[login]'"
    assert fixes.install_extra("login") == wanted
