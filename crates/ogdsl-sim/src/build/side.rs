//! The two kinds of C++ that the emulator compiles, and the compiler options of each.

/// Where code runs on real hardware, which decides its language standard and its headers.
#[derive(Clone, Copy)]
pub enum Side {
    Host,
    Kernel,
}

impl Side {
    pub fn compiler_flags(self) -> impl Iterator<Item = &'static str> {
        let common = "-Og -fPIC -fvisibility=hidden -ffp-contract=off -fno-strict-aliasing -Werror=return-type";
        let specific = match self {
            Self::Host => "-std=c++11 -D_GLIBCXX_USE_CXX11_ABI=0",
            // The device has no exceptions, RTTI, doubles or C library, so `tanh` is an ordinary name. Narrowing is
            // allowed because the headers widen narrow fields, so that the machine can check their range.
            Self::Kernel => {
                "-std=c++17 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-builtin -Werror=double-promotion \
                 -Wno-narrowing"
            }
        };
        common.split(' ').chain(specific.split(' '))
    }

    pub fn linker_flags(self) -> &'static [&'static str] {
        match self {
            Self::Host => &["-Wl,--as-needed"],
            Self::Kernel => &["-nodefaultlibs", "-lc", "-lgcc"],
        }
    }
}
