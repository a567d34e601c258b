import socket

import pytest
from botocore.config import Config
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from voicelab.storage.backends import storage_from_url
from voicelab.storage.bucket import BucketStorage
from voicelab.web.network import LOOPBACK


@pytest.mark.both_modes
def test_a_folder_and_a_bucket_behave_alike():
    first, second = (default_storage.save("alike/a.wav", ContentFile(content)) for content in (b"one", b"two"))

    with default_storage.open(first) as one, default_storage.open(second) as two:
        assert (one.read(), two.read()) == (b"one", b"two")
    default_storage.delete(first)
    with pytest.raises(FileNotFoundError):
        default_storage.open(first)


def test_a_url_names_the_server_keys_bucket_folder_and_region():
    options = storage_from_url("https://KEY:se%2Fcret@s3.example.com:9000/audio/lab?region=eu-west-1")["OPTIONS"]

    assert options == {
        "endpoint_url": "https://s3.example.com:9000",
        "access_key": "KEY",
        "secret_key": "se/cret",
        "bucket_name": "audio",
        "location": "lab",
        "region_name": "eu-west-1",
    }


@pytest.mark.parametrize("url", ["s3://KEY:hush@bucket", "https://KEY:hush/hush@host/bucket", "https://host/bucket"])
def test_a_wrong_url_is_refused_without_showing_its_secret(url):
    with pytest.raises(ImproperlyConfigured, match="must look like") as refusal:
        storage_from_url(url)

    assert "hush" not in str(refusal.value)


def test_an_unreachable_bucket_fails_as_a_disk_does():
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        options = storage_from_url(f"http://key:secret@{LOOPBACK}:{closed.getsockname()[1]}/bucket")["OPTIONS"]
        storage = BucketStorage(**options, client_config=Config(retries={"total_max_attempts": 1}, proxies={}))

        with pytest.raises(OSError, match="STORAGE_URL"):
            storage.save("a.wav", ContentFile(b"audio"))
