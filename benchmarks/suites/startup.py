"""Starting in a new interpreter."""


def timeraw_import():
    return "import paritree"


def timeraw_first_fit():
    return """
    import paritree
    paritree.PreparedTable({"x": [1, 2, 3, 4]}, [0, 0, 1, 1]).fit(max_depth=1)
    """


def timeraw_help():
    return """
    import contextlib, io
    from paritree.cli import main
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        main(["--help"])
    """


def peakmem_import():
    import paritree

    return paritree.PreparedTable
