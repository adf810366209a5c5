"""One kernel for all the chapters that a pytest worker runs. Starting one costs more than most chapters do.

`make book` and scripts/check_chapters.py run each chapter in a kernel of its own.
"""

import atexit

from nbval.kernel import RunningKernel

FORGET = """
import gc, matplotlib.pyplot as plt, milpaper.notebook.plots, os, sklearn
gc.freeze()  # or each %reset would search all the libraries for garbage
plt.close("all")
plt.rcdefaults()
sklearn.set_config(**vars(get_ipython()).setdefault("first_config", sklearn.get_config()))
os.chdir({folder!r})
%reset -f
"""


class SharedKernel(RunningKernel):
    running = None

    @classmethod
    def emptied(cls, name, cwd, startup_timeout):
        if cls.running is None or not cls.running.is_alive():
            cls.running = cls(name, cwd, startup_timeout)
            atexit.register(RunningKernel.stop, cls.running)
        request = cls.running.execute_cell_input(FORGET.format(folder=cwd))
        cls.running.await_reply(request, startup_timeout)
        cls.running.await_idle(request, startup_timeout)
        return cls.running

    def interrupt(self):
        """A cell ran out of time, so this kernel cannot be trusted with another chapter."""
        super().interrupt()
        SharedKernel.running = None

    def stop(self):
        """The next chapter still needs it."""
