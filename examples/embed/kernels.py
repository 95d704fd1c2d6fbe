from numba import cuda


@cuda.jit("void(float32[:, ::1], float32)")
def scale_rows(matrix, factor):
    row = cuda.grid(1)
    if row < matrix.shape[0]:
        matrix[row, ::2] *= factor
