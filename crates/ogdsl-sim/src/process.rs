//! Runs compiled C++ in a forked child process, so that a crash or a hang is an error value for the caller.
//!
//! The child inherits the caller's tensors without a copy, loads the library, and sends back one JSON reply. Forking
//! needs no helper executable, so the crate works inside any test binary. The child must not take a lock that another
//! thread of the parent may have held. It may use the allocator, which glibc keeps consistent across a fork, but
//! neither Rust's standard streams nor a lazy static that the parent has not initialized.
//!
//! `libc` is used only where `rustix` has no call that is safe in a process with a C library: for the fork, the exit,
//! signal handling, interval timers and `close_range`.

use std::error::Error as _;
use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::ptr;
use std::time::{Duration, Instant};

use libloading::os::unix::{Library, RTLD_NOW};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdout};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Location, Result, format_log_suffix};
use crate::shared_memory::SharedMemory;

/// How much of the C++ code's output is kept.
const MAX_LOG_BYTES: u64 = 64 << 10;

/// Code that sleeps uses no CPU time, so it is also stopped after this multiple of the timeout on the wall clock.
const WALL_CLOCK_FACTOR: u32 = 24;

/// The C++ line that the child reported last, for the message of a crash. It holds the line number, then the file name
/// as a C string.
struct LastSourceLocation(SharedMemory);

impl LastSourceLocation {
    fn new() -> Result<Self> {
        SharedMemory::new(4096).map(Self)
    }

    fn set_line(&mut self, line: u32) {
        self.0.as_mut_slice()[..4].copy_from_slice(&line.to_le_bytes());
    }

    fn set_file(&mut self, file: &CStr) {
        let name = file.to_bytes_with_nul();
        if let Some(buffer) = self.0.as_mut_slice().get_mut(4..4 + name.len()) {
            buffer.copy_from_slice(name);
        }
    }

    fn read_location(&mut self) -> Option<Location> {
        let (line, file) = self.0.as_mut_slice().split_first_chunk()?;
        let file = CStr::from_bytes_until_nul(file).ok().filter(|file| !file.is_empty())?;
        Some(Location::new(&file.to_string_lossy(), u32::from_le_bytes(*line)))
    }
}

/// The child's side of [`run_isolated`].
pub struct Child {
    /// It is loaded before the closure runs, and never unloaded.
    library: Option<Library>,
    reply: PipeWriter,
    last_location: LastSourceLocation,
    timeout: Duration,
    watchdog_start: Instant,
}

impl Child {
    /// The library's function called `name`.
    ///
    /// # Safety
    /// `F` must be its `extern "C"` function pointer type.
    pub unsafe fn find_function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller guarantees the type.
        unsafe { self.library.as_ref()?.get::<F>(name) }.ok().map(|symbol| *symbol)
    }

    /// Records the C++ line that is running.
    pub fn set_current_line(&mut self, line: u32) {
        self.last_location.set_line(line);
    }

    /// Records the C++ file that is running.
    pub fn set_current_file(&mut self, file: &CStr) {
        self.last_location.set_file(file);
    }

    /// Restarts the timeout. To save system calls, it does nothing if the timeout has only just been restarted.
    pub fn report_progress(&mut self) {
        if self.watchdog_start.elapsed() > self.timeout / 16 {
            self.set_watchdog(self.timeout);
        }
    }

    pub fn disable_watchdog(&mut self) {
        self.set_watchdog(Duration::ZERO);
    }

    /// Makes the operating system terminate this process after `timeout`, or never if that is zero.
    fn set_watchdog(&mut self, timeout: Duration) {
        self.watchdog_start = Instant::now();
        let wall_clock_timeout = timeout.saturating_mul(WALL_CLOCK_FACTOR);
        for (clock, timeout) in [(libc::ITIMER_PROF, timeout), (libc::ITIMER_REAL, wall_clock_timeout)] {
            let it_value = libc::timeval { tv_sec: timeout.as_secs() as _, tv_usec: timeout.subsec_micros() as _ };
            let timer = libc::itimerval { it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 }, it_value };
            // SAFETY: `timer` is valid, and the previous value is not requested.
            unsafe { libc::setitimer(clock, &timer, ptr::null_mut()) };
        }
    }

    /// Ends the child with `error`, from any depth of C++ calls.
    pub fn exit_with_error(&mut self, error: Error) -> ! {
        self.exit_with_result(Err::<(), _>(error))
    }

    fn exit_with_result<T: Serialize>(&mut self, result: Result<T>) -> ! {
        self.disable_watchdog();
        // SAFETY: nothing prints after this. The parent starts to read the reply when the log pipe is closed.
        unsafe {
            libc::fflush(ptr::null_mut());
            rustix::io::close(libc::STDOUT_FILENO);
            rustix::io::close(libc::STDERR_FILENO);
        }
        let is_sent = serde_json::to_vec(&result).is_ok_and(|reply| self.reply.write_all(&reply).is_ok());
        // SAFETY: `_exit` skips the exit handlers, which belong to the parent.
        unsafe { libc::_exit(c_int::from(!is_sent)) }
    }
}

/// Turns a panic into an error. Unlike the panic's own message, the error reaches the parent.
pub fn catch_panic<T>(function: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(function)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Error::Crash(format!("the emulator has a bug{}", format_log_suffix(message.unwrap_or_default())))
    })
}

/// Runs `function` in a child that has loaded `library`, and returns its result and the child's output.
///
/// The child is terminated once it has used `timeout` of CPU time without [`Child::report_progress`]. Error messages
/// call the code `description`.
pub fn run_isolated<T: Serialize + DeserializeOwned>(
    description: &str,
    library: &File,
    timeout: Duration,
    function: impl FnOnce(&mut Child) -> Result<T>,
) -> Result<(T, String)> {
    let to_error = |cause| Error::from_io(format_args!("run {description}"), cause);
    let mut last_location = LastSourceLocation::new()?;
    let (log_reader, log_writer) = io::pipe().map_err(to_error)?;
    let (reply_reader, reply_writer) = io::pipe().map_err(to_error)?;
    // SAFETY: the child follows the rules at the top of this file, and never returns.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(to_error(io::Error::last_os_error()));
    }
    let Some(pid) = Pid::from_raw(pid) else {
        drop((log_reader, reply_reader));
        let detached = detach_from_parent(log_writer, [reply_writer.as_raw_fd(), library.as_raw_fd()]);
        let watchdog_start = Instant::now();
        let mut child = Child { library: None, reply: reply_writer, last_location, timeout, watchdog_start };
        child.set_watchdog(timeout);
        let result = catch_panic(|| {
            detached.map_err(to_error)?;
            child.library = Some(load_library(library)?);
            function(&mut child)
        });
        child.exit_with_result(result.flatten());
    };
    drop((log_writer, reply_writer));
    let received = receive_output(log_reader, reply_reader);
    let status = wait_for_exit(pid);
    let (log, reply) = received.map_err(to_error)?;
    match serde_json::from_slice(&reply) {
        Ok(Ok(value)) => Ok((value, log)),
        Ok(Err(Error::Host { stage, .. })) => Err(Error::Host { stage, log }),
        Ok(Err(error)) => Err(error),
        Err(cause) if !reply.is_empty() => Err(to_error(cause.into())),
        Err(_) => Err(explain_abnormal_exit(description, status, timeout, last_location.read_location(), &log)),
    }
}

/// Redirects the child's output to `log`, closes all inherited descriptors but `retained`, and resets signal handling.
fn detach_from_parent(log: PipeWriter, mut retained: [c_int; 2]) -> io::Result<()> {
    dup2_stdout(&log)?;
    dup2_stderr(&log)?;
    drop(log);
    retained.sort_unstable();
    let [low, high] = retained;
    // SAFETY: these calls change only this process, and every pointer is to a live local.
    unsafe {
        // Other threads of the parent wait for end-of-file on pipes whose write ends this child has inherited.
        for (first, last) in [(0, 0), (3, low - 1), (low + 1, high - 1), (high + 1, c_int::MAX)] {
            libc::syscall(libc::SYS_close_range, first, last, 0);
        }
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, ptr::null_mut());
        for signal in [libc::SIGPROF, libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, libc::SIG_DFL);
        }
    }
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

/// Loads by file descriptor, so that it gets the file that the cache checked even if its path has changed since.
fn load_library(library: &File) -> Result<Library> {
    // SAFETY: the library's initializers can affect only this child.
    unsafe { Library::open(Some(format!("/proc/self/fd/{}", library.as_raw_fd())), RTLD_NOW) }
        .map_err(|error| Error::System(format!("cannot load the compiled code: {}", error.source().unwrap_or(&error))))
}

fn receive_output(mut log_reader: PipeReader, mut reply_reader: PipeReader) -> io::Result<(String, Vec<u8>)> {
    let (mut log, mut reply) = (Vec::new(), Vec::new());
    (&mut log_reader).take(MAX_LOG_BYTES).read_to_end(&mut log)?;
    io::copy(&mut log_reader, &mut io::sink())?;
    reply_reader.read_to_end(&mut reply)?;
    Ok((String::from_utf8_lossy(&log).into(), reply))
}

/// The status is 0 if it is unavailable, as it is in a process that ignores `SIGCHLD`.
fn wait_for_exit(pid: Pid) -> ExitStatus {
    let waited = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
    ExitStatus::from_raw(waited.ok().flatten().map_or(0, |(_, status)| status.as_raw()))
}

/// The error for a child that ended without a reply.
fn explain_abnormal_exit(
    description: &str,
    status: ExitStatus,
    timeout: Duration,
    last_location: Option<Location>,
    log: &str,
) -> Error {
    let location = last_location.map(|location| format!(" after the call at {location}")).unwrap_or_default();
    let log = format_log_suffix(log);
    let cause = match status.signal() {
        Some(libc::SIGPROF | libc::SIGALRM) => {
            return Error::Hang(format!(
                "{description} would hang: it made no progress for {timeout:?}{location}{log}"
            ));
        }
        Some(libc::SIGSEGV | libc::SIGBUS) => {
            "an invalid memory access, such as a stack overflow or a raw pointer into a tensor".into()
        }
        Some(libc::SIGFPE) => "an integer division by zero".into(),
        Some(signal) => format!("signal {signal}"),
        None => format!("exit status {}", status.code().unwrap_or_default()),
    };
    Error::Crash(format!("{description} crashed{location}, with {cause}{log}"))
}
