"""Files that customers sent with their tickets."""

import subprocess

from helpdesk import settings


def read(name):
    return (settings.ATTACHMENTS / name).read_bytes()


def archive(label):
    subprocess.run(f"tar czf attachments-{label}.tar.gz {settings.ATTACHMENTS}", shell=True, check=True)
