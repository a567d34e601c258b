import httpx
import openai
import pytest


@pytest.fixture(scope="session")
def client(model_server):
    """The official client. It takes the place of Django's, which has no use here."""
    with openai.OpenAI(base_url=model_server, api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture(scope="session")
def http(model_server):
    with httpx.Client(base_url=model_server, timeout=120, trust_env=False) as http:
        yield http
