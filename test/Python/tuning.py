def transformations(kernel):
    """The names of those that have changed any of its variants."""
    return {name for names in kernel.get_transformations().values() for name in names}
