"""Times each step of a spoken turn on the built-in model server, through HTTP, and reports its memory."""

import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.built_in_server import built_in_server
from voicelab.modelserver.catalog import CALLER_VOICE, DEFAULT_MODELS

QUESTIONS = [
    "What time do you open on Saturday?",
    "Is there somewhere to park nearby?",
    "How much does delivery cost?",
    "Can I order a cake for next week?",
    "Do you have anything without gluten?",
]
FACT = "The bakery opens at nine, parks behind the shop, delivers for five dollars and takes orders by phone."
RULE = "Answer briefly and kindly, and offer to take a message whenever you are unsure of something. "


def timed_ms(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - started)


def report(label, values):
    print(f"{label:58}{statistics.median(values):7.0f} ms")


def instructions(characters):
    return {"role": "system", "content": (f"{uuid.uuid4()}. " + RULE * 200)[:characters]}


class Requests:
    def __init__(self, http):
        self.http = http

    def post(self, path, role, **fields):
        return self.http.post(path, json={"model": DEFAULT_MODELS[role], **fields}).raise_for_status()

    def speak(self, text, voice=""):
        return self.post("audio/speech", "speech", input=text, voice=voice, response_format="wav").content

    def transcribe(self, recording):
        fields = {"model": DEFAULT_MODELS["transcription"]}
        self.http.post("audio/transcriptions", data=fields, files={"file": recording}).raise_for_status()

    def embed(self, text):
        self.post("embeddings", "embedding", input=text)

    def chat(self, messages, max_tokens):
        response = self.post("chat/completions", "chat", messages=messages, max_tokens=max_tokens, temperature=0)
        return response.json()["timings"]


def time_chat(requests, characters):
    system = instructions(characters)
    cold = requests.chat([system], 1)
    report(f"{characters:,} characters ({cold['prompt_n']:,} tokens): cold prefill", [cold["prompt_ms"]])
    turns = [requests.chat([system, {"role": "user", "content": f"{text} {FACT}"}], 16) for text in QUESTIONS]
    new_tokens = statistics.median(turn["prompt_n"] for turn in turns)
    report(f"  first token, after {new_tokens} new ones", [turn["prompt_ms"] for turn in turns])
    report("  each further token", [turn["predicted_ms"] / (turn["predicted_n"] - 1) for turn in turns])


def main():
    started = time.perf_counter()
    with built_in_server() as (http, process), ThreadPoolExecutor() as background:
        report("ready", [1000 * (time.perf_counter() - started)])
        requests = Requests(http)
        recordings = [requests.speak(question, CALLER_VOICE) for question in QUESTIONS]
        clauses = [" ".join(question.split()[:4]) for question in QUESTIONS] * 2
        report("transcribe a question", [timed_ms(requests.transcribe, recording) for recording in recordings * 2])
        report("embed it", [timed_ms(requests.embed, question) for question in QUESTIONS * 2])
        report("speak four words", [timed_ms(requests.speak, clause) for clause in clauses])
        prefill = background.submit(requests.chat, [instructions(4000)], 1)
        during = []
        for clause in clauses[:5]:
            time.sleep(0.15)
            during.append(timed_ms(requests.speak, clause))
        report("speak four words during a cold prefill", during)
        prefill.result()
        for characters in (1000, 7500, 9600):
            time_chat(requests, characters)
        print(f"{'memory with those four prompts read':58}{psutil.Process(process.pid).memory_info().rss >> 20:7} MB")


if __name__ == "__main__":
    main()
