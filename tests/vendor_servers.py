"""Loopback servers that behave as each vendor's does, by its docs and its client's types.

They share one scripted mind, which searches once and then answers. Each thinks for 300 tokens first.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

KEY = "key-of-the-vendor"
THOUGHT = 300
SIGNATURE = "c2lnbmVk"


class Refused(Exception):
    def __init__(self, status, body, headers=()):
        self.reply = status, body, dict(headers)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def json_server(respond):
    """`respond(path, headers, body)` gives JSON or raises `Refused`. Connections are kept open."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.clients.add(self.client_address)
            try:
                status, reply, headers = 200, respond(self.path, self.headers, body), {}
            except Refused as refused:
                status, reply, headers = refused.reply
            data = json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *details):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        server.clients, server.url = set(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def completion(content, finish="stop", usage=(100, 10), **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "",
        "choices": [choice],
        "usage": counts,
    }


def error(status, message, headers=(), **more):
    return Refused(status, {"error": {"message": message, "type": "invalid_request_error", **more}}, headers)


def last_text(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def pictures_in(body):
    parts = (
        part for each in body["messages"] if isinstance(each.get("content"), list) for part in each["content"]
    )
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def mind(body):
    """Words, or (tool, arguments)."""
    asked = json.dumps([body.get("system"), body["messages"]])
    if "Say yes." in asked:
        return "Yes."
    if "Is the response right?" in asked:
        return "YES" if "Response: the Tern" in asked else "NO"
    if "Pennant of the Tern" in asked:
        return "<answer>the Tern</answer>" if "<answer>" in asked else "<done>the Tern</done>"
    if body.get("tools"):
        return "image_search", {"query": "Tern"}
    call = {"name": "image_search", "arguments": {"query": "Tern"}}
    return f"<tool_call>{json.dumps(call)}</tool_call>"


class Vendor:
    """Chat Completions, as most servers give it."""

    path = "/v1/chat/completions"
    key = None
    down_for = None
    """Requests that hold this text fail."""

    def __init__(self):
        self.bodies = []

    def __call__(self, path, headers, body):
        if path != self.path:
            raise error(404, "Not Found")
        if self.key_in(headers) != self.key:
            raise error(401, "Incorrect API key provided.")
        self.bodies.append(body)
        if self.down_for and self.down_for in json.dumps(body):
            raise error(402, "Insufficient credits.")
        self.check(body)
        return self.reply(body, mind(body), self.limit(body) < THOUGHT + 10)

    def key_in(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ") or None

    def limit(self, body):
        return body.get("max_completion_tokens") or body.get("max_tokens") or 10**6

    def check(self, body):
        unanswered = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                if not isinstance(message["content"], str):
                    raise error(400, "Image URLs are only allowed for messages with role 'user'.")
                unanswered.remove(message["tool_call_id"])
            elif unanswered:
                raise error(400, "An assistant message with 'tool_calls' must be followed by tool messages.")
            unanswered |= {each["id"] for each in message.get("tool_calls", ())}

    def reply(self, body, said, is_cut_off):
        if is_cut_off:
            return completion(None, "length", (100, self.limit(body)))
        if isinstance(said, str):
            return completion(said, usage=(100, THOUGHT + 10))
        call = {
            "id": "call_a",
            "type": "function",
            "function": {"name": said[0], "arguments": json.dumps(said[1])},
        }
        return completion(None, "tool_calls", (100, THOUGHT + 10), tool_calls=[call])


class OpenAI(Vendor):
    key = KEY
    line: ClassVar = "openai:gpt-5", None, {"OPENAI_BASE_URL": "{}/v1", "OPENAI_API_KEY": KEY}
    refuses = ("temperature",)

    def check(self, body):
        super().check(body)
        if "max_tokens" in body:
            message = (
                "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
            )
            raise error(400, message, param="max_tokens", code="unsupported_parameter")
        if body.get("temperature", 1) != 1:
            message = "Unsupported value: 'temperature' does not support 0.0 with this model."
            raise error(400, message, param="temperature", code="unsupported_value")
        if self.limit(body) < 16:
            raise error(
                400, "Integer below minimum value. Expected a value >= 16.", param="max_completion_tokens"
            )

    def reply(self, body, said, is_cut_off):
        reply = super().reply(body, said, is_cut_off) | {"model": "gpt-5-2025-08-07"}
        reply["usage"]["completion_tokens_details"] = {"reasoning_tokens": min(THOUGHT, self.limit(body))}
        return reply


class Azure(OpenAI):
    path = "/openai/v1/chat/completions"
    line: ClassVar = "azure:mine", None, {"AZURE_OPENAI_ENDPOINT": "{}/", "AZURE_OPENAI_API_KEY": KEY}

    def key_in(self, headers):
        return headers.get("api-key")


class AzureDeployment(Azure):
    path = "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    line: ClassVar = "mine", "{}/openai/deployments/mine?api-version=2024-10-21", {"OPENAI_API_KEY": KEY}


class Gemini(Vendor):
    path, key = "/v1beta/openai/chat/completions", KEY
    line: ClassVar = (
        "gemini:gemini-2.5-pro",
        None,
        {"GEMINI_BASE_URL": "{}/v1beta/openai/", "GEMINI_API_KEY": KEY},
    )
    refuses = ("seed",)

    def check(self, body):
        super().check(body)
        calls = [call for each in body["messages"] for call in each.get("tool_calls", ())]
        problems = {
            'Invalid JSON payload received. Unknown name "seed": Cannot find field.': "seed" in body,
            "Function call is missing a thought_signature.": any(
                "extra_content" not in each for each in calls
            ),
        }
        for message in filter(problems.get, problems):
            raise Refused(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])

    def reply(self, body, said, is_cut_off):
        """Its thoughts show in the total alone."""
        reply = super().reply(body, said, is_cut_off)
        reply["usage"]["completion_tokens"] = 0 if is_cut_off else 10
        if is_cut_off:
            del reply["choices"][0]["message"]["content"]
        for call in reply["choices"][0]["message"].get("tool_calls", ()):
            call["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
        return reply


class OpenRouter(Vendor):
    path, key = "/api/v1/chat/completions", KEY
    line: ClassVar = (
        "openrouter:some/model",
        None,
        {"OPENROUTER_BASE_URL": "{}/api/v1", "OPENROUTER_API_KEY": KEY},
    )

    def reply(self, body, said, is_cut_off):
        if len(self.bodies) == 3:
            return {"error": {"code": 502, "message": "Provider returned error", "metadata": {"raw": "down"}}}
        reply = super().reply(body, said, is_cut_off)
        reply["choices"][0]["message"]["reasoning"] = "Hm."
        reply["usage"]["cost"] = 0.001
        return reply


class VLLM(Vendor):
    """With no reasoning parser: the template opens the thought, and the reply closes it."""

    line: ClassVar = "Qwen/Qwen3-VL-8B-Thinking", "{}/v1", {}

    def check(self, body):
        super().check(body)
        if 8000 < self.limit(body) < 10**6:
            raise error(
                400,
                f"'max_tokens' or 'max_completion_tokens' is too large: {self.limit(body)}. This model's "
                "maximum context length is 8192 tokens and your request has 192 input tokens.",
            )

    def reply(self, body, said, is_cut_off):
        thought = "No: is it <answer>the Skua</answer>, or <done>the Skua</done>? YES or NO?"
        reply = super().reply(body, said, is_cut_off)
        message = reply["choices"][0]["message"]
        message["content"] = thought if is_cut_off else f"{thought}</think>\n\n{message['content'] or ''}"
        message.setdefault("tool_calls", [])
        return reply


class SGLang(Vendor):
    """Its tool parser takes a model's <tool_call> out of the text."""

    line: ClassVar = "Qwen/Qwen3-VL-8B-Thinking", "{}/v1", {}

    def reply(self, body, said, is_cut_off):
        said = ("image_search", {"query": "Tern"}) if "<tool_call>" in said else said
        reply = super().reply(body, said, is_cut_off)
        reply["choices"][0]["message"]["reasoning_content"] = "Hm."
        return reply


class Ollama(Vendor):
    line: ClassVar = "qwen3-vl:8b", "{}/v1", {}

    def reply(self, body, said, is_cut_off):
        reply = super().reply(body, said, is_cut_off)
        message = reply["choices"][0]["message"]
        message |= {"content": message["content"] or "", "reasoning": "Hm."}
        return reply


class LlamaCpp(Vendor):
    """It answers 503 while it loads its model."""

    line: ClassVar = "/models/Qwen3-VL-8B.gguf", "{}/v1", {}

    def check(self, body):
        super().check(body)
        if len(self.bodies) == 1:
            raise Refused(
                503, {"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}}
            )


class Anthropic(Vendor):
    path, key = "/v1/messages", KEY
    line: ClassVar = (
        "anthropic:claude-sonnet-4-5",
        None,
        {"ANTHROPIC_BASE_URL": "{}", "ANTHROPIC_API_KEY": KEY},
    )
    refuses = ("temperature",)

    def key_in(self, headers):
        return headers.get("anthropic-version") and headers.get("x-api-key")

    def check(self, body):
        from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

        roles = [each["role"] for each in body["messages"]]
        called = [each["content"] for each in body["messages"] if each["content"][-1]["type"] == "tool_use"]
        unknown = body.keys() - MessageCreateParamsNonStreaming.__annotations__.keys()
        problems = {
            f"{min(unknown, default='')}: Extra inputs are not permitted": unknown,
            "max_tokens: Field required": "max_tokens" not in body,
            f"max_tokens: {self.limit(body)} > 8000, which is the maximum allowed": self.limit(body) > 8000,
            "messages: roles must alternate": roles != (["user", "assistant"] * len(roles))[: len(roles)],
            "Expected `thinking`, but found `tool_use`": any(
                e[0].get("signature") != SIGNATURE for e in called
            ),
        }
        for message in filter(problems.get, problems):
            raise Refused(
                400, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
            )
        if len(self.bodies) == 4:
            raise Refused(
                529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
            )

    def reply(self, body, said, is_cut_off):
        blocks, stop = [{"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}], "max_tokens"
        if isinstance(said, str) and not is_cut_off:
            blocks, stop = [*blocks, {"type": "text", "text": said}], "end_turn"
        elif not is_cut_off:
            blocks, stop = (
                [*blocks, {"type": "tool_use", "id": "t1", "name": said[0], "input": said[1]}],
                "tool_use",
            )
        usage = {
            "input_tokens": 60,
            "cache_read_input_tokens": 40,
            "output_tokens": min(THOUGHT + 10, self.limit(body)),
        }
        about = {"id": "1", "type": "message", "role": "assistant", "model": body["model"]}
        return about | {"content": blocks, "stop_reason": stop, "usage": usage}


VENDORS = (OpenAI, Azure, AzureDeployment, Anthropic, Gemini, OpenRouter, VLLM, SGLang, Ollama, LlamaCpp)
