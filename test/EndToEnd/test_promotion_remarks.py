"""The remark where narrow floats become float64 unasked."""

SOURCE = """
    @cuda.jit(device=True, promotion="numpy")
    def stays(x):
        return x * 2 + 0.5

    @cuda.jit
    def k(a, n):
        x = a[0]
        a[1] = x * 2  # here
        a[2] = x * float32(2) + math.sqrt(x) ** 2 + stays(x) % x
        a[3] = float64(x) * 2
        a[4] = max(x, 0)  # here
        a[5] = math.atan2(x, 1.0)  # here
        a[6] = x < 0.5  # here
        total = 0.0
        for i in range(n):
            total += a[i]  # here
        a[7] = total
        a[8] = x if n else 0.0  # here
        a[:] = a * 2.5
        a[:] = a * n  # here
"""


def test_remarks_name_each_line(kjit):
    path = kjit.write(SOURCE)
    words = "compile", path, "--kernel=k", "--arch=sm_90", "--sig=void(float32[::1], int64)"
    assert kjit(*words).stderr == ""
    lines = kjit(*words, "--remarks").stderr.splitlines()
    found = {
        lines[i + 1].strip() for i, line in enumerate(lines) if "[promoted-to-float64]" in line
    }
    assert found == {line.strip() for line in SOURCE.splitlines() if "# here" in line}
