//! The emulator, tested through its public interface on hand-written C++.

mod cases;
mod faults;
mod launch_file;
mod operator;
mod timing;
mod values;
