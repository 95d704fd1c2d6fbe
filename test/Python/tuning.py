def transformations(kernel):
    """The names of those that have changed any of its variants."""
    found = kernel.get_transformations()
    each = found.values() if isinstance(found, dict) else [found]
    return {name for names in each for name in names}


def told_by(error):
    return "\n".join([str(error), *getattr(error, "__notes__", [])])
