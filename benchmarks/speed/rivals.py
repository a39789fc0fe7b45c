"""The peers: installing each in its own environment, and cutting them off from the network."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_ISOLATED = "ROUNDTABLE_BENCHMARK_ISOLATED"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1

QUIET = {
    "LLM_COUNCIL_OFFLINE": "true",
    "LLM_COUNCIL_TELEMETRY": "off",
    "LLM_COUNCIL_MODEL_INTELLIGENCE": "false",
    "LLM_COUNCIL_DISCOVERY_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "PYTHON_DOTENV_DISABLED": "1",
}


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    driver: str
    program: str | None = None
    extras: tuple[str, ...] = ()

    def binary(self, folder: Path, name: str) -> Path:
        return folder / self.name / "bin" / name

    def command(self, folder: Path) -> list[object]:
        return [self.binary(folder, "python"), "-I", Path(__file__).resolve().parent / "peers" / self.driver]


# Both councils install a package called llm_council, so they cannot share an environment.
CORE = Peer("llm-council-core", "0.53.0", "run_council_core.py", "llm-council")
THE = Peer("the-llm-council", "0.8.5", "run_the_council.py", "council")
AUTOGEN = Peer("autogen-agentchat", "0.7.5", "run_autogen.py", extras=("autogen-ext[openai]==0.7.5",))


def install(folder: Path) -> None:
    for peer in (CORE, THE, AUTOGEN):
        subprocess.run([sys.executable, "-m", "venv", folder / peer.name], check=True)
        packages = [f"{peer.name}=={peer.version}", *peer.extras]
        subprocess.run([peer.binary(folder, "python"), "-m", "pip", "install", "-q", *packages], check=True)


def keep_to_loopback() -> None:
    """Start this program again in a network namespace of its own, which has loopback and nothing else."""
    if not os.environ.get(_ISOLATED):
        unshare = shutil.which("unshare")
        if not unshare:
            raise SystemExit("The peers run only without a network, which takes Linux's unshare.")
        arguments = [unshare, "--net", "--map-root-user", sys.executable, *sys.argv]
        os.execve(unshare, arguments, {_ISOLATED: "1", "LANG": "C.UTF-8"})
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
