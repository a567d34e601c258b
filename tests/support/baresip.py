"""baresip, a SIP phone that nobody here wrote, answering on loopback."""

import subprocess
from contextlib import contextmanager

from tests.support.waiting import wait_until
from voicelab.web.network import LOOPBACK, free_port


@contextmanager
def baresip(folder, *, plays=None, codec="PCMU"):
    """It echoes the caller, or `plays` an 8 kHz WAV file and hangs up. Gives its address and a reader of its log."""
    port, log = free_port(), folder / "baresip.log"
    config = {
        "sip_listen": f"{LOOPBACK}:{port}",
        "net_interface": LOOPBACK,
        "module_path": "/usr/lib/baresip/modules",
        "audio_source": f"aufile,{plays}" if plays else "aubridge,echo",
        "audio_player": "aubridge,echo",
        "audio_alert": "aubridge,bell",
    }
    lines = [f"{name} {value}" for name, value in config.items()]
    lines += [f"module {name}.so" for name in ("g711", "g722", "aufile", "aubridge")]
    (folder / "config").write_text("\n".join([*lines, "module_tmp account.so", "module_app menu.so", ""]))
    (folder / "accounts").write_text(f"<sip:agent@{LOOPBACK}>;regint=0;answermode=auto;audio_codecs={codec}\n")
    command = ["stdbuf", "-oL", "baresip", "-4", "-f", folder]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as phone,
    ):
        try:
            wait_until(lambda: phone.poll() is not None or "is ready" in log.read_text(), "baresip")
            assert phone.poll() is None, log.read_text()
            yield f"sip:agent@{LOOPBACK}:{port}", lambda: log.read_text(errors="replace")
        finally:
            phone.kill()
