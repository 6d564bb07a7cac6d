"""`smackdown web`."""

import socket
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress

from smackdown_agents.imports import require_extra
from smackdown_env.errors import SmackdownError
from smackdown_training.commands.flags import rules_from
from smackdown_training.console import say
from smackdown_training.settings.games import OF_A_GAME


def run(args: Namespace) -> None:
    require_extra("web", "smackdown web")
    import uvicorn

    from smackdown_training.web.app import make_app

    configs = [it for it in args.agents if it.lower().endswith((".yaml", ".yml"))]
    if len(configs) == 1 and args.rules is None:  # a config is no agent, and so gives the rules
        args.agents.remove(configs[0])
        args.rules = configs[0]
    given = any(getattr(args, name, None) is not None for name in OF_A_GAME)
    rules = rules_from(args) if given else None
    try:
        listener = socket.create_server(("127.0.0.1", args.port))
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0].lower()
        raise SmackdownError(
            f"cannot use port {args.port} ({reason}): choose another --port"
        ) from None
    with listener:
        # Connections inherit this. Without it, a small answer can wait 40 ms to be sent.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        app, address = make_app(args.agents, rules), f"http://127.0.0.1:{port}/"
        say(f"Smackdown is at {address}  Press Ctrl-C to stop.", "bold")
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
