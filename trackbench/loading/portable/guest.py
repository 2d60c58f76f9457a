"""The far side of `python=`: it serves one tracker's `Host` until our side closes the channel."""

from __future__ import annotations

import faulthandler
import inspect
import os
import signal
import time
from contextlib import suppress
from enum import Enum
from functools import partial
from typing import Any

from trackbench.loading.portable import builders, importing, process, pytorch
from trackbench.loading.portable.apis import Data
from trackbench.loading.portable.channel import Channel
from trackbench.loading.portable.host import Host
from trackbench.loading.portable.listening import listen
from trackbench.loading.portable.tracebacks import sendable


class _Guest:
    """Its public methods, and those of its host, are the requests."""

    def load(self, target: str, name: str, seed: int, device: str) -> builders.Signature:
        process.prepare(seed, device, is_research_code=True)
        importing.search_working_folder()
        self._builder = importing.imported(target, name)
        signature = builders.signature_of(self._builder, name)
        self._enums: dict[str, Any] = {}
        parameters = map(self._as_text, builders.settable(signature.parameters))
        return signature._replace(parameters=list(parameters))

    def build(self, options: dict[str, Any], seed: int, device: str, data: Data) -> None:
        options.update({key: enum[options[key]] for key, enum in self._enums.items()})
        process.seed_everything(seed)
        build = partial(builders.built, self._builder, options, seed, device, data.name)
        self._host = Host(build, data, self._builder)

    def call(self, method: str, *arguments: Any) -> Any:
        answer = getattr(self._host, method)(*arguments)
        pytorch.finish_queued_work(self._host.device())
        return answer

    def _as_text(self, parameter: builders.Parameter) -> builders.Parameter:
        """Our side cannot import this side's types."""
        kind, default = parameter.annotation, parameter.default
        if isinstance(default, Enum):
            self._enums[parameter.name] = type(default)
            kind, default = f"Literal{list(type(default).__members__)}", default.name
        text = kind if isinstance(kind, str) else inspect.formatannotation(kind)
        return parameter._replace(annotation=text, default=default)


def serve(socket: int, shared_file: int, stack_file: int) -> None:
    """Each reply has a value or an error, the seconds that it took, and what the tracker read."""
    for descriptor in (socket, shared_file, stack_file):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(stack_file)
    faulthandler.register(signal.SIGUSR1, stack_file)
    channel, guest = Channel(socket, shared_file), _Guest()
    events: dict[tuple[str, ...], None] = {}
    listen(lambda *event: events.setdefault(event))
    with suppress(EOFError, ConnectionError):
        while True:
            request, *arguments = channel.receive()
            began = time.perf_counter()
            try:
                value = getattr(guest, request)(*arguments)
            except BaseException as error:
                value = sendable(error)
            seconds, reported = time.perf_counter() - began, list(events)
            events.clear()
            channel.send((value, seconds, reported))
