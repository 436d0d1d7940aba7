"""The fluent interface: ComputeGraph, Tensor and Run."""
