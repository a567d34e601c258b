"""The product's settings in a throwaway home. Only TEST_* variables can point the tests at other services."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="voicelab-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

for _name in ("DATABASE_URL", "REDIS_URL", "STORAGE_URL", "MODEL_SERVER_URL", "PUBLIC_URL", "ALLOWED_HOSTS"):
    os.environ.pop(_name, None)
    if _value := os.environ.get(f"TEST_{_name}"):
        os.environ[_name] = _value
os.environ["VOICELAB_HOME"] = _folder
os.environ.pop("JUDGE_URL", None)
# The usual one would be a download of 1 GB.
os.environ["SECOND_HEARING_MODEL"] = "whisper-tiny.en"
os.environ["SECRET_KEY"] = "only-for-tests"

from voicelab.settings import *  # noqa: E402, F403
from voicelab.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because threads cannot write to an in-memory database side by side.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
