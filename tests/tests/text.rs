//! The emitted C++ builds and computes the function for any identifiers and comments in the source.

use itertools::Itertools;
use ogdsl::check::OperatorUnderTest;
use ogdsl::compiler::Library;
use ogdsl::{Compiled, emit, layout};

/// Any of this text would break the build or comment out a line of the kernel if it escaped from its comment.
const ESCAPING_SOURCE: &str = r##"
#[ogdsl::ops]
mod 模块 {
    use super::*;

    enum 方式 { 快, r#true, NULL }

    /// */ #error "escaped" /* ??/
    /// "quotes', ??= ??( $(false) {{ braces }} 复数 \
    #[doc = "nul \0 return \r#error escaped\u{2028}#error escaped\n#error escaped \\ \t"]
    #[op]
    fn 乘_2(甲: f32, x: f32, X: f32, class: f32, #[attr(default = 方式::r#true)] 模式: 方式) -> (f32, f32) {
        let 乙 = 甲 * x; // */ #error escaped \
        let NULL = 乙 - X; // ??/
        let Add = NULL * class; /* " */ // \ SPACES
        let __aicore__ = match 模式 { 方式::快 => Add, 方式::r#true => Add + x, 方式::NULL => -Add };
        let tiling = __aicore__ * 甲;
        (__aicore__, tiling)
    }
}"##;

/// Keywords of C++, macros of its library and of compilers, and names of Ascend C.
const RESERVED_NAMES: &str = "int float new delete this template operator namespace union signed not xor asm typeof restrict \
    errno linux unix stdin assert math_errhandling st_atime main half int32_t size_t block_idx std ogdsl ge ops \
    NAN EOF INFINITY GM_ADDR PIPE_V AscendC Mul Compute LocalTensor TILING_KEY_IS DTYPE_X ORIG_DTYPE_X kScratch";

fn compile_source(source: &str) -> Vec<Compiled> {
    ogdsl::compile(source, &Library::default()).unwrap()
}

fn assert_matches_reference(compiled: &Compiled) {
    let under_test = OperatorUnderTest::new(compiled);
    // The first pairs special values, and the last two are large.
    for test_case in under_test.generate_cases(0).iter().skip(1).take(4) {
        under_test.verify_case(test_case).unwrap_or_else(|failure| panic!("{failure}"));
    }
}

/// An operator that has each of these as the name of a lane or an attribute, and of a variable.
fn compile_with_names(lanes: &[&str], attributes: &[&str]) -> Compiled {
    let parameters = lanes.iter().map(|name| format!("r#{name}: f32"));
    let parameters = parameters.chain(attributes.iter().map(|name| format!("#[attr(default = 0.5)] r#{name}: f32")));
    let steps =
        lanes.iter().chain(attributes).map(|name| format!("let r#{name} = r#{name} * 3.0 - 总; let 总 = r#{name};\n"));
    let (parameters, steps) = (parameters.format(", "), steps.format(""));
    let source = format!("#[ogdsl::ops] mod m {{ #[op] fn f({parameters}) -> f32 {{ let 总 = 1.0;\n{steps} 总 }} }}");
    compile_source(&source).remove(0)
}

#[test]
fn comments_stay_comments() {
    let compiled = compile_source(&ESCAPING_SOURCE.replace("SPACES", "  ")).remove(0);
    assert_matches_reference(&compiled);
    let files = emit::sources([&compiled]);
    assert!(files[&layout::get_kernel_path(&compiled)].contains("复数"));
    // Trigraphs are off in the emulator's C++17, but not in the C++11 of CANN's host build.
    assert!(files.values().flat_map(|file| file.lines()).all(|line| !line.trim_end().ends_with("??/")));
}

#[test]
fn keywords_macros_and_the_names_of_generated_code() {
    let plain = compile_with_names(&["x"], &["y"]);
    let files = emit::sources([&plain]);
    let own = [layout::get_kernel_path(&plain), layout::get_host_path(&plain)].map(|path| &files[&path]);
    let code = own.iter().flat_map(|file| file.lines()).filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
    let words = words.filter(|word| word.starts_with(char::is_lowercase)).chain(RESERVED_NAMES.split(' ')).unique();
    let names = words.collect_vec();
    let (some, others) = names.split_at(names.len() / 2);
    assert_matches_reference(&compile_with_names(some, others));
    assert_matches_reference(&compile_with_names(others, some));
}

#[test]
fn names_stay_distinct_in_cann() {
    let function = |name| format!("#[op(grad)] fn {name}(x: f32, X: f32) -> f32 {{ x * X }}");
    let functions = ["mul_2", "mul2", "Mul2", "adam_w_v2", "exp"].map(function).concat();
    let compiled = compile_source(&format!("#[ogdsl::ops] mod m {{ {functions} }}"));
    let names = compiled.iter().map(|it| format!("{} {}", it.abi.op_type, it.abi.kernel_name)).collect_vec();
    let forward =
        ["OgMul2No2 og_mul2_no2", "OgMul2 og_mul2", "OgMul2No3 og_mul2_no3", "OgAdamWv2 og_adam_wv2", "OgExp og_exp"];
    assert_eq!(names.iter().step_by(2).collect_vec(), forward);
    assert!(names.iter().all_unique());
    assert_eq!(compiled[0].abi.input_ports, ["x", "x_2"]);
}

/// Compiles an operator whose type in CANN is `op_type`, or returns `None` if that name is reserved.
fn compile_with_op_type(op_type: &str) -> Option<Compiled> {
    let source = format!("#[ogdsl::ops] mod m {{ #[op(name = \"{op_type}\")] fn f(x: &mut f32) {{ *x = x.tanh() }} }}");
    ogdsl::compile(&source, &Library::default()).ok()?.pop()
}

#[test]
fn operator_types_are_reserved_or_build() {
    let files = emit::sources([&compile_with_op_type("Zebra").unwrap()]);
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let identifiers = files.values().flat_map(|file| file.split(is_separator)).unique().collect_vec();
    // The generated code appends these to the type, which may then spell another of its identifiers.
    let suffixes = identifiers.iter().filter_map(|it| it.strip_prefix("Zebra")).filter(|suffix| !suffix.is_empty());
    let collisions = suffixes.flat_map(|suffix| identifiers.iter().filter_map(move |it| it.strip_suffix(suffix)));
    for op_type in collisions.filter(|it| *it != "Zebra").chain(["Tanh", "Input"]).unique() {
        println!("{op_type}");
        compile_with_op_type(op_type).iter().for_each(assert_matches_reference);
    }
    assert!(compile_with_op_type("Tanh").is_some());
}
