"""Settings. With nothing configured the Lab is embedded; URLs in the environment make it distributed."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from voicelab.modelserver import catalog
from voicelab.runtime.logs import is_not_a_health_check
from voicelab.storage.backends import database_from_url, storage_from_url
from voicelab.storage.home import Home, read_note
from voicelab.version import VERSION

django_stubs_ext.monkeypatch()
env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
_home = Home.from_environment()
VOICELAB_HOME = _home.path

# Not through `env`, which takes a value that starts with $ for the name of another variable.
SECRET_KEY = os.environ.get("SECRET_KEY") or _home.secret_key()
SECRET_KEY_FALLBACKS = env.list("SECRET_KEY_FALLBACKS", default=[])
DEBUG = env.bool("DEBUG", default=False)
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

# The address at which people reach this Lab, when that is not this computer's own.
PUBLIC_URL = env.str("PUBLIC_URL", default="").rstrip("/")
CSRF_TRUSTED_ORIGINS: list[str] = []
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise ImproperlyConfigured(f"PUBLIC_URL must look like https://lab.example.com, not {PUBLIC_URL!r}.")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz", r"^metrics$"]
    SECURE_HSTS_SECONDS = env.int("SECURE_HSTS_SECONDS", default=365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Each may hold `urls`, `routing` (sockets), `tasks` and a `navigation` list on its AppConfig.
LAB_APPS = [
    "reviews.sharing",
    "reviews.alerts",
    "reviews.overview",
    "reviews.start",
    "reviews.tuning",
    "reviews.arrivals",
    "reviews",
    "calls.phone",
    "calls.vendors",
    "calls.hosted",
    "calls.search",
    "calls.talk",
    "calls.assistant",
    "calls",
    "rerank",
    "voicelab.profiles",
    "voicelab",
]
INSTALLED_APPS = [
    *LAB_APPS,
    "unfold",
    "unfold.contrib.filters",
    "unfold.contrib.forms",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "voicelab.web.metrics.RequestTimingMiddleware",
    "voicelab.web.middleware.BrowserPolicyMiddleware",
    "voicelab.web.middleware.NoNullsMiddleware",
    "voicelab.web.limits.RateLimitMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "voicelab.web.forms.middleware.FormMiddleware",  # Last, because it calls the view itself.
]
CSRF_FAILURE_VIEW = "voicelab.web.forms.middleware.csrf_failure"
ROOT_URLCONF = "voicelab.urls"
ASGI_APPLICATION = "voicelab.asgi.application"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = env("TIME_ZONE", default="UTC")
FORMAT_MODULE_PATH = "voicelab.web.formats"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The first is where a wheel puts them; the second is a checkout's.
        "DIRS": [
            PACKAGE_DIR / "templates" if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "voicelab.web.frame.rights",
            ],
            # Its `csrf_token` tag takes the place of Django's.
            "builtins": ["voicelab.web.frame"],
        },
    }
]
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
MEDIA_ROOT = _home.media
STORAGES = {
    "default": storage_from_url(env.str("STORAGE_URL", default="")),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

API_REQUESTS_PER_MINUTE = env.int("API_REQUESTS_PER_MINUTE", default=12_000)
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024**2  # JSON and forms.
MAX_UPLOAD_BYTES = env.int("MAX_UPLOAD_BYTES", default=2 * 1024**3)  # Requests that carry files.
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

DATABASES = {"default": database_from_url(env.str("DATABASE_URL", default=""), _home)}
DATABASE_POOL_SIZE = env.int("DATABASE_POOL_SIZE", default=30)

MODEL_SERVER_IS_EXTERNAL = bool(env("MODEL_SERVER_URL", default=""))
# Port 0 refuses every connection: this home's model server is not running.
MODEL_SERVER_URL = env("MODEL_SERVER_URL", default="") or read_note(_home.model_server_file) or "http://127.0.0.1:0/v1"

# An OpenAI-compatible chat server that judges calls in every workspace, in place of the workspace's own chat model.
JUDGE_URL = env.str("JUDGE_URL", default="").rstrip("/")
JUDGE_MODEL = env.str("JUDGE_MODEL", default="")
JUDGE_API_KEY = env.str("JUDGE_API_KEY", default="")
SECOND_HEARING_MODEL = env.str("SECOND_HEARING_MODEL", default="") or catalog.SECOND_HEARING_MODEL

# For alerts. Without it no mail is sent, where Django would try this computer's port 25.
EMAIL_URL = os.environ.get("EMAIL_URL", "")
if EMAIL_URL:
    if not EMAIL_URL.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587, or smtp+ssl or smtp.")
    globals().update(env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", default="") or f"voicelab@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"

REDIS_URL = env("REDIS_URL", default="")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
# `default` counts requests for the rate limits; `shared` is seen by every process of the Lab.
CACHES: dict[str, Any]
if REDIS_URL:
    if not REDIS_URL.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured("REDIS_URL must look like redis://HOST:6379/0, or start with rediss:// for TLS.")
    _redis_cache = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_timeout": 2, "socket_connect_timeout": 2},
    }
    CACHES = {"default": _redis_cache, "shared": _redis_cache}
    # A worker leaves a call in the queue, for any other to take, until it has a free process.
    CELERY_WORKER_DISABLE_PREFETCH = True
    CELERY_BROKER_URL = REDIS_URL
    if REDIS_URL.startswith("rediss://"):
        # Unlike Redis's own client, Celery would accept any certificate.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}
    CELERY_BROKER_TRANSPORT_OPTIONS = {"visibility_timeout": 6 * 3600}
else:
    CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 100_000}},
        "shared": {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": _home.run / "shared"},
    }
    CELERY_BROKER_URL = "folder://localhost"
    CELERY_BROKER_TRANSPORT = "voicelab.runtime.broker:FolderTransport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(_home.run / "queues")}
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "voicelab.runtime.logs.OneLineFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        }
    },
    "filters": {"repeats": {"()": "voicelab.runtime.logs.RepeatFilter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["repeats"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": [is_not_a_health_check]},
        **{
            package: {"level": env("LOG_LEVEL", default="INFO").upper()}
            for package in ("voicelab", "rerank", "calls", "reviews")
        },
    },
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "voicelab.web.api.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["voicelab.web.api.auth.WorkspaceMember"],
    "DEFAULT_PARSER_CLASSES": ["voicelab.web.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "voicelab.web.api.negotiation.NeverNotAcceptable",
    "DEFAULT_SCHEMA_CLASS": "voicelab.web.api.schema.LabSchema",
    "EXCEPTION_HANDLER": "voicelab.web.api.errors.handle_exception",
    "DEFAULT_PAGINATION_CLASS": "voicelab.web.api.paging.Paging",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Voice Lab",
    "VERSION": VERSION,
    "DESCRIPTION": "No text in a request may hold a null character or half of a surrogate pair.",
    "OAS_VERSION": "3.1.0",  # Its dialect of JSON Schema is pydantic's.
    "COMPONENT_SPLIT_REQUEST": True,
    # Without the default hook, choices stay beside their fields instead of becoming components whose names collide.
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["voicelab.web.api.auth.WorkspaceMember"],
}
UNFOLD = {
    "SITE_TITLE": "Voice Lab",
    "SITE_HEADER": "Voice Lab",
    "SITE_SYMBOL": "graphic_eq",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": f"{STATIC_URL}voicelab/icon.svg"}],
    "STYLES": [f"{STATIC_URL}voicelab/lab.css"],
    "SCRIPTS": [f"{STATIC_URL}voicelab/forms.js", f"{STATIC_URL}voicelab/accessibility.js"],
    "SIDEBAR": {"navigation": "voicelab.web.navigation.sidebar"},
    "COLORS": {
        "primary": {
            "50": "oklch(97% .014 272)",
            "100": "oklch(93% .034 272)",
            "200": "oklch(87% .065 274)",
            "300": "oklch(78.5% .11 274)",
            "400": "oklch(70% .16 276)",
            "500": "oklch(64% .19 277)",
            "600": "oklch(52% .22 277)",
            "700": "oklch(46% .21 277)",
            "800": "oklch(40% .18 277)",
            "900": "oklch(36% .14 278)",
            "950": "oklch(26% .09 281)",
        }
    },
}
