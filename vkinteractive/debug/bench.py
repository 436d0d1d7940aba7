"""Runs one dispatch by itself, on texels that the caller chooses, with a log for the shader to write to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..dtypes import INT32, Array
from ..glsl.shader import Binding
from ..gpu.commands import Commands, Stage
from ..gpu.descriptors import Bindings
from ..gpu.device import Device
from ..gpu.resources import new_resource
from ..ir.values import Input, Value
from ..layout import Layout
from ..planning import Dispatch
from ..runtime.staging import Staging
from ..shader_files import read_shader

_DEVICE_STAGES = (Stage.COMPUTE, Stage.TRANSFER)


def log_declarations(dispatch: Dispatch) -> str:
    return read_shader("debug/log.glsl").replace("LOG_BINDING", str(len(dispatch.shader.bindings)))


def with_log(dispatch: Dispatch, words: int, source: str, spirv: bytes | None = None) -> Dispatch:
    """The dispatch with another source and one more binding, cut loose from its graph so that it pickles."""

    def loose(layout: Layout) -> Value:
        return Value(layout, Input(), dispatch.result.origin, dispatch.local_size)

    bindings = [b._replace(value=b.value and loose(b.value.layout)) for b in dispatch.shader.bindings]
    log = loose(Layout((words,), "buffer", "width", dtype=INT32))
    bindings.append(Binding("vki_log", "storage buffer", log, writes=True))
    shader = replace(dispatch.shader, source=source, bindings=tuple(bindings), spirv=spirv)
    result = loose(dispatch.result.layout)
    return replace(dispatch, shader=shader, result=result, fused=(result,))


def tensors_of(dispatch: Dispatch) -> list[Value]:
    """The result, the inputs and any log, in the order bound."""
    return [binding.value for binding in dispatch.shader.bindings if binding.value]


class Bench:
    def __init__(self, device: Device, dispatch: Dispatch) -> None:
        """`dispatch` comes from `with_log`."""
        self._resources = {value: new_resource(device, value.layout) for value in tensors_of(dispatch)}
        self._stagings = [Staging(device, value.layout) for value in self._resources]
        self._bindings = Bindings(device, [dispatch], self._resources.__getitem__)
        pairs = list(zip(self._stagings, self._resources.values(), strict=True))
        with Commands(device).recording() as commands:
            commands.barrier(_DEVICE_STAGES, _DEVICE_STAGES, list(self._resources.values()))
            for staging, resource in pairs:
                commands.copy(staging.buffer, resource)
            commands.barrier([Stage.TRANSFER], _DEVICE_STAGES)
            commands.dispatch(self._bindings.bound[0])
            commands.barrier(_DEVICE_STAGES, [Stage.TRANSFER])
            for staging, resource in (pairs[0], pairs[-1]):
                commands.copy(resource, staging.buffer)
            commands.barrier(_DEVICE_STAGES, [Stage.HOST])
        self._commands = commands

    def run(self, texels: Sequence[Array], first_word: int) -> tuple[Array, Array]:
        """The result's texels and the log, from the texels that the result and the inputs start with."""
        *tensors, log = self._stagings
        for staging, given in zip(tensors, texels, strict=True):
            staging.texels[...] = given
        log.texels[...] = 0
        log.texels.flat[0] = first_word
        self._commands.execute()
        return tensors[0].read_texels(), log.read()
