"""The decorator and the dispatcher."""

import io
import pickle
import threading

import numpy as np
import pytest

from kjit import cuda, errors, types
from kjit.types import float32, float64, int32, int64, void


def scale(x, factor):
    i = cuda.grid(1)
    if i < x.size:
        x[i] *= factor


def test_a_lazy_kernel_is_compiled_for_each_set_of_types():
    kernel = cuda.jit(scale)
    singles, integers = np.ones(3, np.float32), np.ones(3, np.int32)
    kernel[1, 4](singles, np.float32(1.5))
    kernel[1, 4](singles, np.float32(2))
    kernel[1, 4](integers, 7)
    assert singles.tolist() == [3, 3, 3] and integers.tolist() == [7, 7, 7]
    assert kernel.signatures == [(float32[::1], float32), (int32[::1], int64)]
    assert kernel.py_func is scale and kernel.__name__ == "scale"


@pytest.mark.parametrize(
    "signature",
    ["void(float32[:], float32)", "(f4[:], f4)", void(float32[:], float32), (float32[:], float32)],
)
def test_a_signature_compiles_at_once_and_converts_arguments(signature):
    kernel = cuda.jit(signature)(scale)
    assert kernel.signatures == [(float32[:], float32)]
    x = np.ones(2, np.float32)
    kernel[1, 2](x, 3)
    assert x.tolist() == [3, 3]
    with pytest.raises(TypeError):
        kernel[1, 2](np.ones(2), 3)
    with pytest.raises(RuntimeError, match="disabled"):
        kernel.compile("void(float64[:], float64)")


def test_the_best_of_several_signatures_is_taken():
    @cuda.jit(["void(float64[:], int32)", "void(float64[:], float64)"])
    def halve(out, x):
        out[0] = x // 2

    out = np.zeros(1)
    halve[1, 1](out, 1e300)
    assert out[0] == 5e299


@pytest.mark.parametrize(
    ("signature", "message"),
    [("int32(int32[:], int32)", "void return"), ("void(flot32[:])", "flot32"), ((int,), "holds")],
)
def test_a_bad_signature_is_refused(signature, message):
    with pytest.raises(TypeError, match=message):
        cuda.jit(signature)(scale)


def test_annotations_do_not_constrain_a_call():
    @cuda.jit
    def put(out: float32[:], value: "int32"):
        out[0] = value

    out = np.zeros(1)
    put[1, 1](out, 0.1)
    assert out[0] == 0.1


def test_a_device_functions_signature_converts_its_arguments_and_result():
    @cuda.jit("int32(float32)", device=True)
    def whole(x):
        return x

    @cuda.jit
    def kernel(out):
        out[0] = whole(out[0])

    out = np.array([2.0**24 + 1.5])
    kernel[1, 1](out)
    assert out[0] == 2**24 + 2
    with pytest.raises(TypeError, match="device function"):
        whole[1, 1](1.0)


def test_the_environment_gives_defaults(monkeypatch):
    def ptx(**options):
        return cuda.compile_ptx(lambda x: x[0] + x[0], "(int8[:],)", device=True, **options)[0]

    fast = ptx()
    monkeypatch.setenv("KJIT_OPT", "0")
    assert ptx() == ptx(opt=False) != fast
    monkeypatch.setenv("KJIT_OPT", "fast")
    with pytest.raises(errors.NumbaError, match="bad-opt-level"):
        ptx()
    monkeypatch.delenv("KJIT_OPT")
    monkeypatch.setenv("KJIT_CHECKED", "yes")
    with pytest.raises(errors.NumbaError, match="bad-checked-setting"):
        ptx(opt=False)


def test_a_changing_value_stops_compiling():
    @cuda.jit
    def total(x, count):
        for i in range(count):
            x[0] += i

    x = cuda.to_device(np.zeros(1))
    for count in range(1, 41):
        total[1, 1](x, count)
    assert x[0] == sum(sum(range(count)) for count in range(1, 41))
    (variants,) = total.get_variant_count().values()
    assert 1 <= variants <= 3


def test_options_are_checked():
    assert cuda.jit(cache=True, lineinfo=True, inline="always")(scale).targetoptions["lineinfo"]
    with pytest.raises(TypeError, match="no option 'fastmat'"):
        cuda.jit(fastmat=True)
    with pytest.raises(ValueError, match="launch_bounds"):
        cuda.jit(launch_bounds=(0, 1))(scale)


def test_promotion_is_an_option():
    def twice(x):
        return x * 2.0

    assert cuda.compile(twice, (float32,), promotion="numpy")[1] == float32
    assert cuda.compile(twice, (float32,), promotion="numba")[1] == float64
    with pytest.raises(ValueError, match="'numba' or 'numpy'"):
        cuda.jit(twice, promotion="c")


def test_a_call_without_a_configuration_says_how():
    with pytest.raises(ValueError, match=r"scale\[blockspergrid"):
        cuda.jit(scale)(np.ones(1), 1)


def test_forall_covers_the_tasks():
    kernel = cuda.jit(scale)
    x = np.ones(1000)
    kernel.forall(x.size)(x, 2)
    kernel.forall(x.size, tpb=7)(x, 2)
    kernel.forall(0)(x, 2)
    assert (x == 4).all()
    with pytest.raises(ValueError, match="negative"):
        kernel.forall(-1)


def test_an_extension_replaces_arguments():
    class Unbox:
        def prepare_args(self, kind, value, stream, retr):
            if isinstance(value, dict):
                retr.append(lambda: value.update(launched=True))
                return types.typeof(value["array"]), value["array"]
            return kind, value

    box = {"array": np.ones(2)}
    cuda.jit(scale, extensions=[Unbox()]).forall(2)(box, 3)
    assert box["array"].tolist() == [3, 3] and box["launched"]


def test_specialize_gives_a_dispatcher_for_those_types_alone():
    kernel = cuda.jit(scale)
    x = np.ones(2)
    only = kernel.specialize(x, 2.0)
    assert only.specialized and not kernel.specialized and kernel.specialize(x, 3.0) is only
    only[1, 2](x, 5)
    assert x.tolist() == [5, 5]
    with pytest.raises(RuntimeError, match="already"):
        only.specialize(x, 2.0)


def test_inspection_gives_one_overload_or_all():
    @cuda.jit
    def staged(x):
        tile = cuda.shared.array(32, np.float64)
        tile[cuda.threadIdx.x] = x[0]
        cuda.syncthreads()
        x[1] = tile[0]

    staged[1, 32](np.zeros(2))
    key = (float64[::1],)
    assert staged.overloads[key].entry_name == "staged"
    assert ".entry staged(" in staged.inspect_asm(key)
    assert staged.inspect_asm() == {key: staged.overloads[key].library.get_asm_str()}
    assert "define ptx_kernel void @staged" in staged.inspect_llvm("void(float64[::1])")
    assert staged.get_shared_mem_per_block() == {key: 256}
    assert staged.get_max_threads_per_block(key) == 1024
    listing = io.StringIO()
    staged.inspect_types(listing)
    assert "!kj.array<f64, 1, c, shared>" in listing.getvalue()


def test_a_type_error_shows_the_line():
    @cuda.jit
    def wrong(x):
        x[0.5] = 1

    with pytest.raises(errors.TypingError, match=r"x\[0\.5\] = 1\n +\^") as caught:
        wrong[1, 1](np.zeros(1))
    assert (caught.value.filename, caught.value.diagnostic) == (__file__, "bad-index")
    assert caught.value.lineno == wrong.py_func.__code__.co_firstlineno + 2
    assert wrong.signatures == []


def test_a_warning_is_pythons():
    @cuda.jit
    def mixed(out, a, b):
        out[0] = a if out[0] else b

    with pytest.warns(errors.NumbaWarning, match="mixed-signs"):
        mixed[1, 1](np.zeros(1), np.uint64(1), -1)


def test_debug_waits_and_raises():
    @cuda.jit(debug=True, opt=False)
    def divide(x, by):
        x[0] //= by

    x = cuda.to_device(np.ones(1, np.int32))
    with pytest.raises(ZeroDivisionError):
        divide[1, 1](x, 0)


def test_two_exception_classes_of_one_name_stay_apart():
    def make():
        class Refused(Exception):
            pass

        @cuda.jit
        def refuse(x):
            raise Refused("no")

        return Refused, refuse

    for kind, kernel in [make(), make()]:
        with pytest.raises(kind, match="no"):
            kernel[1, 1](np.zeros(1))


def test_a_full_block_runs_however_many_registers_the_code_would_like():
    @cuda.jit(opt=False)
    def hungry(a, b, out):
        t = cuda.threadIdx.x
        p, q, r, s = a[1:, ::2], b[::-1, 1:], a[::2, 1:], b[1:, ::-1]
        for k in range(2):
            out[t] += p[k, 0] * q[k, 1] + r[k, 1] * s[k, 0] + p.size + q.size + r.size + s.size

    a = b = np.ones((4, 4))
    out = np.zeros(1024)
    hungry[1, 1024](a, b, out)
    assert (out == 2 * (2 + 6 + 12 + 6 + 12)).all()


def test_threads_share_one_compilation():
    kernel = cuda.jit(scale)
    arrays = [np.ones(4) for _ in range(8)]
    threads = [threading.Thread(target=kernel[1, 4], args=(x, 2.0)) for x in arrays]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all((x == 2).all() for x in arrays) and len(kernel.overloads) == 1


def test_pickling_within_a_process_gives_the_same_kernel():
    kernel = cuda.jit(scale)
    assert pickle.loads(pickle.dumps(kernel)) is kernel


def test_type_objects():
    assert float32[:, ::1] == types.Array(float32, 2, "C") != float32[::1, :]
    assert types.typeof(np.zeros((2, 2), np.int32).T) == int32[::1, :]
    assert types.typeof((1, 2.0)) == types.Tuple([int64, float64])
    assert int32(2**32 + 5) == 5 and np.zeros(1, float32).dtype == np.float32
