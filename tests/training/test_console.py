import socket

from smackdown_training.console import as_typed


def test_a_command_is_quoted_for_the_systems_shell(monkeypatch):
    assert as_typed("my runs/a") == "'my runs/a'"
    monkeypatch.setattr("sys.platform", "win32")
    assert as_typed(r"runs\a", r"my runs\a") == r'runs\a "my runs\a"'


def test_a_port_in_use_on_windows(refused, monkeypatch):
    def taken(_):
        raise OSError(10048, "Only one usage of each address is permitted (while attempting to)")

    monkeypatch.setattr(socket, "create_server", taken)
    assert "(only one usage of each address is permitted)" in refused("web")
