import os
import time
from uuid import uuid4

from voicelab.storage.home import Home


def test_only_old_copies_of_recordings_leave_the_downloads(tmp_path):
    home = Home(tmp_path)
    home.downloads.mkdir()
    old, new, users_own = (home.downloads / f"{name}.flac" for name in (uuid4(), uuid4(), "interview"))
    for path, hours_old in ((old, 2), (new, 0.5), (users_own, 100)):
        path.touch()
        os.utime(path, (time.time() - hours_old * 3600,) * 2)

    home.erase_expired_copies()

    assert set(home.downloads.iterdir()) == {new, users_own}
