"""The database and the file storage that a URL names. No message repeats a URL: it may hold a secret."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from voicelab.storage.home import Home

STORAGE_EXAMPLE = "https://ACCESS_KEY:SECRET@s3.eu-west-1.amazonaws.com/BUCKET?region=eu-west-1"
# A host that vanishes in a failover is noticed in seconds, where TCP alone would take a quarter of an hour.
POSTGRES_TIMEOUTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}


def database_from_url(url: str, home: Home) -> dict[str, Any]:
    """A DATABASES entry: the home's SQLite file for "", or else PostgreSQL."""
    if not url:
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        }
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home.database), "OPTIONS": options}
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME, or be unset.")
    database = environ.Env.db_url_config(url)
    return {**database, "CONN_HEALTH_CHECKS": True, "OPTIONS": {**POSTGRES_TIMEOUTS, **database.get("OPTIONS", {})}}


def storage_from_url(url: str) -> dict[str, Any]:
    """A STORAGES entry: the home's media folder for "", or else the S3-compatible bucket that the URL names."""
    if not url:
        return {"BACKEND": "voicelab.storage.orphans.FolderStorage", "OPTIONS": {"file_permissions_mode": 0o600}}
    parts = urlsplit(url)
    bucket, _, folder = parts.path.strip("/").partition("/")
    if not (parts.scheme in ("http", "https") and parts.hostname and parts.username and parts.password and bucket):
        raise ImproperlyConfigured(
            f"STORAGE_URL must look like {STORAGE_EXAMPLE}, with any / in the secret written %2F."
        )
    return {
        "BACKEND": "voicelab.storage.bucket.BucketStorage",
        "OPTIONS": {
            "endpoint_url": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            "access_key": unquote(parts.username),
            "secret_key": unquote(parts.password),
            "region_name": parse_qs(parts.query).get("region", ["us-east-1"])[0],
            "bucket_name": bucket,
            "location": folder,
        },
    }
