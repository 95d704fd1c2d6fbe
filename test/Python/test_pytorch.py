"""Tensors of the real PyTorch on a GPU. Inputs/beside_stand_ins.py needs neither."""

import numpy as np
import pytest
from neighbours import READS, WRITES, copy, double

from kjit import cuda, errors

REFUSED = (ValueError, errors.TypingError)


@pytest.mark.parametrize("way", READS)
def test_work_follows_the_current_stream(torch, way):
    values = torch.zeros(32, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        # The first round loads the kernels, which waits.
        for number, cycles in ((1, 1), (2, 100_000_000)):
            torch.cuda._sleep(cycles)
            values.fill_(number)
            assert set(READS[way](values)) == {number}


def test_views_and_captures_ask_for_the_stream_at_each_use(torch):
    values, out = torch.zeros(32, device="cuda"), cuda.device_array(32, np.float32)
    view = cuda.as_cuda_array(values)

    @cuda.jit
    def captures(out):
        out[cuda.grid(1)] = values[cuda.grid(1)]

    for number, use in enumerate([captures[1, 32], lambda out: copy[1, 32](out, view)], 1):
        use(out)
        cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100_000_000)
            values.fill_(number)
            use(out)
            assert set(out.copy_to_host()) == {number}


@pytest.mark.parametrize("way", READS)
def test_a_lazy_conjugate_or_negative_is_refused(torch, way):
    conjugate = torch.tensor([1 + 2j], device="cuda").conj()
    for lazy in (conjugate, conjugate.imag):
        with pytest.raises(REFUSED, match="resolve_conj"):
            READS[way](lazy)


@pytest.mark.parametrize("way", READS)
def test_a_tensor_without_memory_is_refused(torch, way):
    from torch._subclasses import FakeTensorMode

    def refuse(tensor):
        with pytest.raises(REFUSED, match="has no memory"):
            READS[way](tensor)
        return tensor.sum()

    ones = torch.ones(8, device="cuda")
    with FakeTensorMode():
        fake = torch.ones(8, device="cuda")[1:]
    emptied, shrunk = ones.clone()[2:], ones.clone()
    zeros = torch._efficientzerotensor(8, device="cuda")
    for tensor in (ones.to("meta"), fake, ones.to_sparse(), zeros):
        refuse(tensor)
    for tensor, size in ((emptied, 0), (shrunk, 8)):
        tensor.untyped_storage().resize_(size)
        with pytest.raises(REFUSED, match="has no memory"):
            READS[way](tensor)
    torch.vmap(refuse)(ones.reshape(2, 4))
    torch.func.grad(refuse)(ones)
    torch.func.functionalize(refuse)(ones)


def test_a_view_of_memory_that_has_gone_is_refused(torch):
    values = torch.ones(8, device="cuda")
    view = cuda.as_cuda_array(values)
    values.untyped_storage().resize_(0)
    for use in (double[1, 8], np.asarray):
        with pytest.raises(ValueError, match="resized"):
            use(view)


@pytest.mark.parametrize("way", READS)
def test_a_read_leaves_the_gradient_alone(torch, way):
    weights = torch.zeros(3, device="cuda", requires_grad=True)
    result = weights.exp()
    assert cuda.is_cuda_array(result)
    assert READS[way](result).tolist() == [1, 1, 1]
    result.sum().backward()
    assert weights.grad.tolist() == [1, 1, 1]


@pytest.mark.parametrize("way", WRITES)
def test_a_write_spoils_no_gradient_in_silence(torch, way):
    weights = torch.ones(3, device="cuda", requires_grad=True)
    with pytest.raises(ValueError, match="requires grad"):
        WRITES[way](weights * 2)
    saved = torch.ones(3, device="cuda")
    loss = (weights * saved).sum()
    WRITES[way](saved)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()
    with torch.no_grad():
        WRITES[way](weights)
    assert weights[0] != 1


def test_a_function_of_autograd_launches_kernels(torch):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, values):
            double[1, 32](values)
            context.mark_dirty(values)
            return values

        @staticmethod
        def backward(context, gradient):
            gradient = gradient.clone()
            double[1, 32](gradient)
            return gradient

    weights = torch.ones(3, device="cuda", requires_grad=True)
    Double.apply(weights * 3).sum().backward()
    assert weights.grad.tolist() == [6, 6, 6]
    with torch.inference_mode():
        values = torch.ones(3, device="cuda")
        double[1, 32](values)
    assert values.tolist() == [2, 2, 2]


def test_a_pinned_tensor_is_copied(torch):
    pinned = torch.ones(3).pin_memory()
    ours = cuda.to_device(pinned)
    double[1, 32](ours)
    double[1, 32](pinned)
    double[1, 32](pinned)
    assert (ours[0], pinned[0]) == (2, 4)


def test_a_write_to_a_lazy_clone_leaves_its_original(torch):
    original = torch.ones(3, device="cuda")
    clone = original._lazy_clone()
    double[1, 4](clone)
    assert (original.tolist(), clone.tolist()) == ([1] * 3, [2] * 3)
