"""A Debian machine in qemu with no network, on which `admin`, who may use sudo, runs commands."""

import json
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from tests.support.programs import ROOT, need

#: For one step. Emulation is some twenty times slower than the machine.
PATIENCE_SECONDS = 600

_FILES = {
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/pip.conf": "[global]\nno-index = true\nfind-links = /srv/wheels\n",
    "etc/sudoers.d/admin": "admin ALL=(ALL) NOPASSWD: ALL\n",
    "etc/systemd/system/agent.service": (
        "[Service]\nExecStart=/usr/bin/python3 /srv/guest_agent.py\nStandardError=journal+console\n"
        "[Install]\nWantedBy=multi-user.target\n"
    ),
    # What `systemctl edit` opens.
    "usr/local/bin/editor": '#!/bin/sh\nfor file; do :; done\ncat /srv/typed > "$file"\n',
}


class Guest:
    def __init__(self, folder, debian_root, wheelhouse):
        self._folder, self._boot = folder, debian_root / "boot"
        self.tree = tree = folder / "tree"
        self._qemu = None
        subprocess.run(["cp", "--archive", debian_root, tree], check=True)
        for name, text in _FILES.items():
            (tree / name).write_text(text)
        (tree / "usr/local/bin/editor").chmod(0o755)
        shutil.copytree(wheelhouse, tree / "srv/wheels")
        shutil.copy(Path(__file__).with_name("guest_agent.py"), tree / "srv")
        self.before_boot("useradd --create-home admin; systemctl enable agent")
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (copy := tree / "home/admin/checkout" / name).parent.mkdir(0o755, True, True)
                shutil.copy(ROOT / name, copy)
        self.before_boot("chown -R admin: /home/admin")

    def before_boot(self, script):
        """Runs as root in a chroot, at the machine's own speed. It has no network either."""
        private = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--root"]
        env = {"PATH": "/usr/sbin:/usr/bin"}
        script = f"hostname guest; {script}"
        subprocess.run([*private, self.tree, "bash", "-ec", script], env=env, check=True)

    def boot(self):
        disk = self._folder / "disk.img"
        if not disk.exists():
            subprocess.run([need("mke2fs"), "-qt", "ext4", "-d", self.tree, disk, "3G"], check=True)
            shutil.rmtree(self.tree)
        [kernel], [initrd] = self._boot.glob("vmlinuz-*"), self._boot.glob("initrd.img-*")
        ours, theirs = socket.socketpair()
        options = (
            "-accel tcg -cpu max -smp 2 -m 2048 -nic none -display none -monitor none -no-reboot"
            " -device virtio-rng-pci -drive file=disk.img,format=raw,if=virtio,cache=unsafe"
            f" -serial file:console.log -chardev socket,id=agent,fd={theirs.fileno()}"
            " -serial chardev:agent"
        )
        arguments = (
            "root=/dev/vda rw console=ttyS0 quiet mitigations=off panic=-1"
            f" systemd.default_timeout_start_sec={PATIENCE_SECONDS} systemd.mask=timers.target"
            " systemd.mask=getty.target systemd.mask=serial-getty@ttyS0.service"
        )
        linux = ["-kernel", kernel, "-initrd", initrd, "-append", arguments]
        with ours, theirs:
            self._qemu = subprocess.Popen(
                [need("qemu-system-x86_64"), *options.split(), *linux],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
            ours.settimeout(PATIENCE_SECONDS)
            self._port = ours.makefile("rw")
        assert "ready" in self._port.readline(), (self._folder / "console.log").read_text()

    def reboot(self):
        """With a new qemu, since a reboot within one stalls."""
        self._send("sudo systemctl reboot")
        self._qemu.wait(PATIENCE_SECONDS)
        self._port.close()
        self.boot()

    def destroy(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._port.close()
        (self._folder / "disk.img").unlink(missing_ok=True)

    def attempt(self, script):
        """Its exit status, and all that it printed."""
        self._send(script)
        status, output = json.loads(self._port.readline())
        return status, output.strip()

    def run(self, script):
        status, output = self.attempt(script)
        assert status == 0, f"{script}\n{output}\n{self._journal()}"
        return output

    def wait_for(self, script):
        """What the script prints, once it succeeds."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self.attempt(script)[0]:
            time.sleep(2)
        return self.run(script)

    def write(self, path, text):
        self.run(f"printf %s {shlex.quote(text)} | sudo tee {path} >/dev/null")

    def at_a_terminal(self, script, typed=""):
        """`typed` is what the user saves, if an editor opens."""
        self.write("/srv/typed", typed)
        return self.run(f"script -qec {shlex.quote(f'set -e; {script}')} /dev/null")

    def _send(self, script):
        print(json.dumps(script), file=self._port, flush=True)

    def _journal(self):
        return self.attempt("sudo journalctl -n 25 _COMM=systemd + _TRANSPORT=stdout")[1]
