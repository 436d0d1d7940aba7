"""wgpu-py on Vulkan: pipelines, buffers and bind groups made once, commands encoded for each run as it requires."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from . import has_vulkan_peer

_SHADER = """
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] = max(x[id.x], vec4f(0)); }
}
"""


@cache
def _device() -> Any:
    import wgpu
    from wgpu.backends.wgpu_native.extras import set_instance_extras

    set_instance_extras(backends=["Vulkan"])
    return wgpu.gpu.request_adapter_sync(power_preference="high-performance").request_device_sync()


def relu_chain(data: np.ndarray, length: int) -> Callable[[], np.ndarray] | None:
    if not has_vulkan_peer("wgpu"):
        return None
    device = _device()
    module = device.create_shader_module(code=_SHADER)
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})
    buffers = [device.create_buffer(size=data.nbytes, usage="STORAGE|COPY_SRC|COPY_DST") for _ in range(2)]
    readback = device.create_buffer(size=data.nbytes, usage="MAP_READ|COPY_DST")
    groups = [
        device.create_bind_group(
            layout=pipeline.get_bind_group_layout(0),
            entries=[{"binding": number, "resource": {"buffer": buffer}} for number, buffer in enumerate(order)],
        )
        for order in (buffers, buffers[::-1])
    ]

    def run() -> np.ndarray:
        device.queue.write_buffer(buffers[0], 0, data)
        encoder = device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        compute.set_pipeline(pipeline)
        for step in range(length):
            compute.set_bind_group(0, groups[step % 2])
            compute.dispatch_workgroups(-(-data.size // 256))
        compute.end()
        encoder.copy_buffer_to_buffer(buffers[length % 2], 0, readback, 0, data.nbytes)
        device.queue.submit([encoder.finish()])
        readback.map_sync("READ")
        result = np.frombuffer(readback.read_mapped(), data.dtype).reshape(data.shape)
        readback.unmap()
        return result

    return run
