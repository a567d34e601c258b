import os
import tempfile

os.environ["VOICELAB_HOME"] = tempfile.mkdtemp(prefix="voicelab-tests-")
os.environ["SECRET_KEY"] = "only-for-tests"

from voicelab.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
