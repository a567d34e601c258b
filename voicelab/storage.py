from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

EXAMPLE = "https://ACCESS_KEY:SECRET@s3.eu-west-1.amazonaws.com/BUCKET?region=eu-west-1"


def storage_from_url(url: str) -> dict[str, Any]:
    """A STORAGES entry: the home's media folder for "", or else the S3-compatible bucket that the URL names."""
    if not url:
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    parts = urlsplit(url)
    bucket, _, folder = parts.path.strip("/").partition("/")
    if not (parts.scheme in ("http", "https") and parts.hostname and parts.username and parts.password and bucket):
        # The URL itself stays out of the message: it holds a secret.
        raise ImproperlyConfigured(f"STORAGE_URL must look like {EXAMPLE}, with any / in the secret written %2F.")
    return {
        "BACKEND": "voicelab.bucket.BucketStorage",
        "OPTIONS": {
            "endpoint_url": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            "access_key": unquote(parts.username),
            "secret_key": unquote(parts.password),
            "region_name": parse_qs(parts.query).get("region", ["us-east-1"])[0],
            "bucket_name": bucket,
            "location": folder,
        },
    }
