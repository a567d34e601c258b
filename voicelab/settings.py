"""Settings. With nothing configured the Lab is embedded; URLs in the environment make it distributed."""

from pathlib import Path

import django_stubs_ext
import environ
from platformdirs import user_data_path

django_stubs_ext.monkeypatch()
env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
VOICELAB_HOME = Path(env("VOICELAB_HOME", default=str(user_data_path("voicelab")))).expanduser().resolve()

SECRET_KEY = env("SECRET_KEY", default="")
DEBUG = env.bool("DEBUG", default=False)
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

# Each may hold `urls`, `routing` (sockets), `tasks` and a `navigation` list on its AppConfig.
LAB_APPS = [
    "reviews.overview",
    "reviews.tuning",
    "reviews",
    "calls.phone",
    "calls.vendors",
    "calls.talk",
    "calls.turns",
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
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "voicelab.urls"
ASGI_APPLICATION = "voicelab.asgi.application"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = env("TIME_ZONE", default="UTC")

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
            ]
        },
    }
]
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
MEDIA_ROOT = VOICELAB_HOME / "media"

DATABASES = {"default": env.db("DATABASE_URL", default=f"sqlite:///{VOICELAB_HOME / 'voicelab.sqlite3'}")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
REDIS_URL = env("REDIS_URL", default="")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {"TITLE": "Voice Lab"}
UNFOLD = {"SITE_TITLE": "Voice Lab", "SITE_HEADER": "Voice Lab"}
