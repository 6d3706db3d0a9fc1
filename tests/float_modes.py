"""Real floating-point modes, set by a few lines of C as another library would set them."""

import ctypes
import platform
import shutil
import subprocess
from contextlib import contextmanager

import pytest

# In the order of `set_mode` below. Mode 0 is the default.
MODES = ["flush-to-zero", "denormals-are-zero", "fast-math", "upward", "downward", "toward-zero"]

SOURCE = """
#include <fenv.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
static const unsigned long FLUSH[] = {0, 0x8000, 0x40, 0x8040};
static unsigned long control(void) { return _mm_getcsr(); }
static void set_control(unsigned long bits) { _mm_setcsr(bits); }
#else
static const unsigned long FLUSH[] = {0, 1 << 24, 1 << 24, 1 << 24};
static unsigned long control(void) {
    unsigned long bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
static void set_control(unsigned long bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#endif

void set_mode(int mode) {
    static const int rounding[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(mode < 4 ? FE_TONEAREST : rounding[mode - 4]);
    set_control((control() & ~FLUSH[3]) | (mode < 4 ? FLUSH[mode] : 0));
}

long get_mode(void) { return (control() & FLUSH[3]) * 0x10000 + fegetround(); }
"""


class FloatModes:
    """`with float_modes("fast-math"):` runs a block in that mode. Another process loads `path`."""

    def __init__(self, path):
        self.path = str(path)
        self._library = ctypes.CDLL(self.path)
        self._library.get_mode.restype = ctypes.c_long

    @classmethod
    def compiled(cls, folder):
        compiler = shutil.which("cc")
        if not compiler or platform.machine() not in ("x86_64", "aarch64", "arm64"):
            pytest.skip("this needs a C compiler for x86-64 or Arm")
        source, library = folder / "modes.c", folder / "modes.so"
        source.write_text(SOURCE)
        subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source, "-lm"], check=True)
        return cls(library)

    def set(self, mode):
        """Set one of MODES, or with None the default."""
        self._library.set_mode(0 if mode is None else MODES.index(mode) + 1)

    def get(self):
        """A number that stands for the present mode, and is 0 for the default."""
        return self._library.get_mode()

    @contextmanager
    def __call__(self, mode):
        self.set(mode)
        try:
            yield
        finally:
            self.set(None)
