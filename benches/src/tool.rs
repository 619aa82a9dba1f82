//! The speed of ogdsl itself, measured on this machine as whole processes.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use comfy_table::Table;
use itertools::Itertools;

/// Saves Polar's inputs, and prints the minimum wall and CPU seconds of NumPy's own formula.
const NUMPY: &str = "
import sys, time, timeit
import numpy as np
random = np.random.default_rng(0)
r, t = random.uniform(0, 2, 1 << 24), random.uniform(-np.pi, np.pi, 1 << 24)
np.save('r.npy', r.astype(np.float32))
np.save('t.npy', t.astype(np.float32))
for clock in time.perf_counter, time.process_time:
    print(min(timeit.repeat(lambda: r * np.exp(1j * t), timer=clock, number=1, repeat=int(sys.argv[1]))))
";

const POLAR: &str = "#[op] pub fn polar(abs: f32, angle: f32) -> Complex32 {
    let (sin, cos) = angle.sin_cos();
    Complex32::new(abs * cos, abs * sin)
}";

/// What to measure, and how.
#[derive(clap::Args)]
pub struct Tool {
    /// Only these [default: all]
    parts: Vec<Part>,
    /// The binary, from `cargo build --release`
    #[arg(long, default_value = "target/release/ogdsl")]
    binary: PathBuf,
    /// How often each command runs; the minimum time counts
    #[arg(long, default_value = "5")]
    runs: NonZero<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// `gen` on one operator
    Gen,
    /// `gen` on many operators, and on a long one
    Growth,
    /// `run` on 16M elements; needs a `python3` with NumPy
    Run,
    /// `run` with an empty build cache
    FirstRun,
    /// `cargo check` on the catalogue
    Macro,
}

/// Seconds on the wall clock, then of CPU time with that of child processes.
type Times = [f64; 2];

enum Target {
    Seconds(f64),
    /// At most this many times as long as these times.
    Ratio(f64, Times),
    /// At most this many seconds longer than these times.
    Added(f64, Times),
}

struct Row(String, Times, Target);

impl Tool {
    /// Runs the selected measurements, and returns a Markdown table.
    pub fn measure_parts(&self) -> Result<Table> {
        let mut table = crate::suite::create_table(&["Work", "Target", "Wall", "CPU", "Met"]);
        for part in if self.parts.is_empty() { Part::value_variants() } else { &self.parts } {
            let directory = tempfile::tempdir()?;
            let rows = match part {
                Part::Gen => self.measure_one_operator(directory.path()),
                Part::Growth => self.measure_growth(directory.path()),
                Part::Run => self.measure_large_run(directory.path()),
                Part::FirstRun => self.measure_first_run(directory.path()),
                Part::Macro => self.measure_cargo_check(directory.path()),
            };
            table.add_rows(rows?.iter().map(Row::format_cells));
        }
        Ok(table)
    }

    fn measure_one_operator(&self, directory: &Path) -> Result<Vec<Row>> {
        Ok(vec![Row("`gen`, Polar".into(), self.time_gen(directory, POLAR)?, Target::Seconds(0.010))])
    }

    fn measure_growth(&self, directory: &Path) -> Result<Vec<Row>> {
        let operators = |count| {
            let one = |n| format!("#[op] pub fn wave{n}(x: f32, y: f32) -> f32 {{ (x * {n}.5).exp() + x * y }}");
            (0..count).map(one).join("\n")
        };
        let steps = |count| {
            let step = |n| ["let y = y * x;".into(), format!("let y = y + {n}.5;")];
            let body = (0..count / 2).flat_map(step).join("\n");
            format!("#[op] pub fn long(x: f32, y: f32) -> f32 {{\n{body}\ny }}")
        };
        let row = |work: &str, large: String, small: String| {
            let (large, small) = (self.time_gen(directory, &large)?, self.time_gen(directory, &small)?);
            Ok(Row(format!("`gen`, {work}"), large, Target::Ratio(12.0, small)))
        };
        let many = row("1,000 operators against 100", operators(1000), operators(100));
        [many, row("10,000 steps against 1,000", steps(10_000), steps(1000))].into_iter().collect()
    }

    fn measure_large_run(&self, directory: &Path) -> Result<Vec<Row>> {
        let printed =
            run_command(Command::new("python3").args(["-c", NUMPY, &self.runs.to_string()]).current_dir(directory))?;
        let numpy: Vec<f64> = printed.lines().map(str::parse).try_collect()?;
        write_module(directory, POLAR)?;
        let mut run = self.build_command(directory, "run ops.rs --op polar --input abs=r.npy angle=t.npy --out out")?;
        run_command(&mut run)?;
        let times = self.measure_min_times(&mut run, || remove_directory(&directory.join("out")))?;
        Ok(vec![Row("`run`, Polar on 16M against NumPy".into(), times, Target::Ratio(10.0, numpy[..].try_into()?))])
    }

    fn measure_first_run(&self, directory: &Path) -> Result<Vec<Row>> {
        let header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1000,)}\n";
        let elements = 0.5f32.to_le_bytes().repeat(1000);
        fs::write(
            directory.join("x.npy"),
            [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header, &elements].concat(),
        )?;
        write_module(directory, POLAR)?;
        let mut run = self.build_command(directory, "run ops.rs --op polar --input abs=x.npy angle=x.npy --out out")?;
        let times = self.measure_min_times(&mut run, || remove_directory(&directory.join("cache")))?;
        Ok(vec![Row("First `run` of Polar".into(), times, Target::Seconds(2.0))])
    }

    /// Compares a crate that contains the catalogue with an empty crate, so rustc's time for the functions is included.
    fn measure_cargo_check(&self, directory: &Path) -> Result<Vec<Row>> {
        run_command(self.build_command(directory, "new . --ogdsl")?.arg(crate::get_crate_path("..")))?;
        fs::copy(crate::get_crate_path("../Cargo.lock"), directory.join("Cargo.lock"))?;
        for file in fs::read_dir(crate::get_crate_path("../crates/ops/src"))? {
            let file = file?;
            fs::copy(file.path(), directory.join("src").join(file.file_name()))?;
        }
        let mut check = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        check.args(["check", "--target-dir"]).arg(crate::get_crate_path("../target/tool-speed")).current_dir(directory);
        run_command(&mut check)?;
        let root = directory.join("src/lib.rs");
        let whole = fs::read_to_string(&root)?;
        let mut time_after_saving = |text: &str| self.measure_min_times(&mut check, || Ok(fs::write(&root, text)?));
        let (catalogue, empty) = (time_after_saving(&whole)?, time_after_saving("")?);
        Ok(vec![Row("`cargo check`, the catalogue against nothing".into(), catalogue, Target::Added(0.5, empty))])
    }

    fn time_gen(&self, directory: &Path, items: &str) -> Result<Times> {
        write_module(directory, items)?;
        self.measure_min_times(&mut self.build_command(directory, "gen ops.rs --out out")?, || {
            remove_directory(&directory.join("out"))
        })
    }

    fn build_command(&self, directory: &Path, arguments: &str) -> Result<Command> {
        let binary = self.binary.canonicalize().with_context(|| format!("cannot find {}", self.binary.display()))?;
        let mut command = Command::new(binary);
        command.args(arguments.split(' ')).current_dir(directory).env("OGDSL_CACHE", directory.join("cache"));
        Ok(command)
    }

    /// The minimum times of `command`. `prepare` runs before each repetition.
    fn measure_min_times(&self, command: &mut Command, prepare: impl Fn() -> Result<()>) -> Result<Times> {
        (0..self.runs.get()).try_fold([f64::INFINITY; 2], |[wall, cpu], _| {
            prepare()?;
            let (start, cpu_before) = (Instant::now(), get_child_cpu_time());
            run_command(command)?;
            Ok([wall.min(start.elapsed().as_secs_f64()), cpu.min(get_child_cpu_time() - cpu_before)])
        })
    }
}

impl Row {
    fn format_cells(&self) -> [String; 5] {
        let Self(work, times, target) = self;
        let [(goal, wall, is_met), (_, cpu, _)] = [0, 1].map(|clock| {
            let (time, shown) = (times[clock], format_duration(times[clock]));
            match *target {
                Target::Seconds(limit) => (format_duration(limit), shown, time <= limit),
                Target::Ratio(limit, other) => {
                    let (ratio, other) = (time / other[clock], format_duration(other[clock]));
                    (format!("{limit}x"), format!("{shown} / {other} = {ratio:.1}x"), ratio <= limit)
                }
                Target::Added(limit, other) => {
                    let (added, other) = (time - other[clock], format_duration(other[clock]));
                    (
                        format!("+{}", format_duration(limit)),
                        format!("{shown} - {other} = {}", format_duration(added)),
                        added <= limit,
                    )
                }
            }
        });
        [work.clone(), goal, wall, cpu, if is_met { "yes" } else { "NO" }.into()]
    }
}

fn format_duration(seconds: f64) -> String {
    if seconds < 0.1 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

fn write_module(directory: &Path, items: &str) -> Result<()> {
    Ok(fs::write(directory.join("ops.rs"), format!("#[ogdsl::ops]\nmod m {{\nuse ogdsl::prelude::*;\n{items}\n}}\n"))?)
}

fn remove_directory(directory: &Path) -> Result<()> {
    Ok(if directory.exists() { fs::remove_dir_all(directory) } else { Ok(()) }?)
}

/// The standard output of `command`, if it succeeds.
fn run_command(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn get_child_cpu_time() -> f64 {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
