//! Launch files, and kernels on disk.

use std::fs;
use std::path::Path;

use ogdsl_sim::{DType, Error, FaultKind, LaunchFile, Options, Result, Tensor};

/// The first block of the manual in this language.
fn read_manual_code_block(language: &str) -> String {
    let manual = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/emulator.md")).unwrap();
    manual.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.into()
}

/// Saves the manual's example with one edit, as an editor on Windows would, and reads it.
fn load_edited_example(directory: &Path, old: &str, new: &str) -> Result<LaunchFile> {
    for (file, language) in [("scale.cpp", "cpp"), ("scale.toml", "toml")] {
        let text = format!("\u{feff}{}", read_manual_code_block(language).replacen(old, new, 1).replace('\n', "\r\n"));
        fs::write(directory.join(file), text).unwrap();
    }
    LaunchFile::read(directory.join("scale.toml"))
}

#[test]
fn the_manuals_example_runs_and_is_rebuilt_after_an_edit() {
    let directory = tempfile::Builder::new().prefix("with space \"和\"").tempdir().unwrap();
    let values: Vec<_> = (0..4096).map(|value| value as f32).collect();
    let x = Tensor::from_slice(DType::F32, [4096], &values).unwrap();
    for (call, last) in [("Muls", 4095.0 * 2.5), ("Adds", 4095.0 + 2.5)] {
        let file = load_edited_example(directory.path(), "Muls", call).unwrap();
        let outcome = file.run(&[("x".into(), (&x).into())], &Options::default()).unwrap();
        assert_eq!(outcome.output("y").unwrap().to_vec::<f32>()[4095], last);
    }
}

#[test]
fn an_entry_may_be_named_like_a_c_library_function() {
    let directory = tempfile::tempdir().unwrap();
    let x = Tensor::from_slice(DType::F32, [4096], &[2f32; 4096]).unwrap();
    // The kernel calls `memcpy` and `printf` of the C library, and its own `abs`.
    let calls = r#"TPipe pipe;
        char format[8];
        __builtin_memcpy(format, "%d", t.perCore / 512 + 2);
        AscendC::printf(format, abs(-1));"#;
    for name in ["tanh", "memcpy", "printf"] {
        let mut file = load_edited_example(directory.path(), "TPipe pipe;", calls).unwrap();
        let path = directory.path().join("scale.cpp");
        let source = fs::read_to_string(&path).unwrap().replace("void scale", &format!("void {name}"));
        fs::write(path, source.replace("struct Tiling", "extern \"C\" int abs(int) { return 7; } struct Tiling"))
            .unwrap();
        file.source.entry = name.into();
        let outcome = file.run(&[("x".into(), (&x).into())], &Options::default()).unwrap();
        assert_eq!(outcome.output("y").unwrap().to_vec::<f32>(), [5.0; 4096], "{name}");
        assert_eq!(outcome.log, "7".repeat(8), "{name}");
    }
}

#[test]
fn tiling_fields_have_c_layout() {
    let directory = tempfile::tempdir().unwrap();
    let file = load_edited_example(
        directory.path(),
        "tiling = [",
        "tiling = [{ bool = true }, { i16 = [-2, 3] }, { u64 = 0xff }, ",
    )
    .unwrap();
    assert_eq!(file.tiling[..20], [1, 0, 254, 255, 3, 0, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0]);
}

#[test]
fn invalid_launch_files_give_specific_errors() {
    let directory = tempfile::tempdir().unwrap();
    for (old, new, message) in [
        ("cores =", "coers =", "scale.toml:3: unknown key `coers`; the nearest is `cores`"),
        ("cores = 8", "cores = 0", "expected an integer from 1 to 65535 in `cores`"),
        ("cores = 8", "cores = ", "scale.toml:3: "),
        ("entry =", "# entry =", "the key `entry` is missing"),
        ("\"scale.cpp\"", "\"scal.cpp\"", "there is no file"),
        ("\"f32\"", "\"fp32\"", "the nearest is `f32`"),
        ("[4096]", "[-1]", "in `shape`"),
        ("[4096]", "[4294967296, 4294967296]", "past the limit"),
        ("u32 = 512", "u8 = 512", "from 0 to 255"),
        ("output =", "outptu =", "the nearest is `output`"),
        ("name = \"y\"", "name = \"x\"", "two tensors named `x`"),
        ("entry = \"scale\"", "entry = \"scale(); int\"", "not the name of a function"),
        ("cores = 8", "cores = 7", "no core writes bytes 14336..16384 of the output `y`"),
        ("tiling = [", "tiling = [{ f16 = 70000.0 }, ", "within the range of its type in `f16`"),
        ("tiling = [", "tiling = [] # ", "of `tiling`, which has 0"),
        ("cores = 8", "cores = 8\ntiling_key = 1", "has no tiling key 1"),
    ] {
        let error = load_edited_example(directory.path(), old, new)
            .and_then(|file| file.run(&file.get_shape_only_inputs(), &Options::default()))
            .unwrap_err();
        assert!(error.to_string().contains(message), "{new}: {error}");
    }
}

#[test]
fn the_build_rejects_code_that_the_device_compiler_would() {
    let directory = tempfile::tempdir().unwrap();
    let error = |line: &str| {
        let file = load_edited_example(directory.path(), "TPipe pipe;", &format!("TPipe pipe; {line}")).unwrap();
        file.run(&file.get_shape_only_inputs(), &Options::default()).unwrap_err()
    };
    let named_key = error("constexpr int KEY = 0; if (!TILING_KEY_IS(KEY)) return;");
    let line = 1 + read_manual_code_block("cpp").lines().position(|line| line.contains("TPipe pipe;")).unwrap() as u32;
    assert_eq!(named_key.fault().map(|fault| (fault.kind, fault.location.line)), Some((FaultKind::TilingKey, line)));
    for line in ["t.factor = t.factor * 0.1;", "half(1) + half(2);", "SetAtomicAdd<float>();"] {
        assert!(matches!(error(line), Error::Compile { .. }), "{line}");
    }
}
