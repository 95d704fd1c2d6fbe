"""`python -m kjit`: runs an unchanged program with `numba.cuda` redirected to `kjit.cuda`."""

from kjit._redirect.launcher import main

if __name__ == "__main__":
    main()
