//! The emitted text: its snapshots, and the rules that hold for every kernel.

use itertools::Itertools;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::explain::Explanation;
use ogdsl::sim::{DType, Options, TensorDesc};
use ogdsl::{Compiled, Ops, emit, layout};

use crate::common::{compile_catalogue_operator, compile_operator, replace_in_file};

fn compile_catalogue() -> Vec<Compiled> {
    ogdsl_ops::ALL.iter().flat_map(Ops::compile).collect()
}

#[test]
fn kernel_host_and_explanation_match_their_snapshots() {
    for name in ["complex_mul", "polar"] {
        let operator = compile_catalogue_operator(name);
        let files = emit::sources([&operator]);
        insta::assert_snapshot!(format!("{name}_kernel"), files[&layout::get_kernel_path(&operator)]);
        insta::assert_snapshot!(format!("{name}_host"), files[&layout::get_host_path(&operator)]);
        let explanation = Explanation::new(&operator, &operator.interface.signatures[0]);
        insta::assert_snapshot!(format!("{name}_explain"), explanation);
    }
}

#[test]
fn the_docs_show_real_kernels() {
    for (page, name) in [
        (include_str!("../../README.md"), "complex_mul"),
        (include_str!("../../README.zh-CN.md"), "complex_mul"),
        (include_str!("../../docs/reading-a-kernel.md"), "polar"),
    ] {
        let operator = compile_catalogue_operator(name);
        let kernel = emit::sources([&operator])[&layout::get_kernel_path(&operator)].lines().map(str::trim).join("\n");
        let excerpts = page.split("```cpp").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect_vec();
        assert!(!excerpts.is_empty());
        for excerpt in excerpts {
            assert!(kernel.contains(&excerpt.lines().join("\n")), "{excerpt}");
        }
    }
}

/// Each hash table has a seed of its own, so an order that leaks from one shows within a process too.
#[test]
fn the_output_is_the_same_from_run_to_run() {
    assert!(emit::render_files(&compile_catalogue()) == emit::render_files(&compile_catalogue()));
}

#[test]
fn every_kernel_keeps_the_rules() {
    let operators = compile_catalogue();
    let files = emit::sources(&operators);
    for compiled in &operators {
        let name = &compiled.interface.name;
        let lines = files[&layout::get_kernel_path(compiled)].lines().map(str::trim);
        let code = lines.filter(|line| !line.starts_with("//")).collect_vec();
        let find_lines = |words: &[&str]| {
            code.iter().copied().filter(|line| words.iter().any(|word| line.contains(word))).collect_vec()
        };
        let keys = ["if (TILING_KEY_IS(0)) {", "} else if (TILING_KEY_IS(1)) {"];
        assert_eq!(find_lines(&["TILING_KEY_IS"]), keys[..compiled.interface.inputs.len().min(2)], "{name}");
        assert_eq!(find_lines(&["TASK_TYPE"]), ["KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"], "{name}");
        assert_eq!(find_lines(&["for (", "while (", "GetValue", "SetValue", "workspace["]), [""; 0], "{name}");

        let cycles = find_lines(&["AllocOutput<", "CopyOut<"]);
        assert_eq!(
            cycles.len(),
            2 * compiled.interface.outputs.len() * find_lines(&["void Compute()"]).len(),
            "{name}"
        );
        for (allocation, copy_out) in cycles.into_iter().tuples() {
            let (output, _) = copy_out.strip_prefix("CopyOut").and_then(|rest| rest.split_once('(')).expect(name);
            assert!(allocation.contains(&format!("AllocOutput{output}")), "{name}: `{allocation}`, then `{copy_out}`");
        }
    }
}

#[ogdsl::ops]
mod many {
    #[op]
    pub fn waves(a: f32, b: f32, c: f32, d: f32, e: f32, f: f32) -> f32 {
        a.tanh() * b.tanh() + c.tanh() * d.tanh() + e.tanh() * f.tanh()
    }

    #[op]
    pub fn wave(a: f32) -> f32 {
        a.tanh()
    }
}

#[test]
fn code_does_not_grow_with_the_ways_in_which_inputs_may_be_broadcast() {
    let [one, six] = ["wave", "waves"].map(|name| {
        let operator = compile_operator(many::OPS, name);
        Explanation::new(&operator, &operator.interface.signatures[0]).vector_instructions()
    });
    assert_eq!(six, 6 * one + 5);
}

#[test]
fn the_output_has_only_the_skeleton_headers_that_its_operators_use() {
    let list_headers = |name| {
        let paths = emit::sources([&compile_operator(many::OPS, name)]).into_keys();
        paths.filter_map(|path| Some(path.split_once("/ogdsl_")?.1.strip_suffix(".h")?.to_owned())).join(" ")
    };
    let host = "contiguous_tiler cost_model costs dtypes operator plan_cache tile_search tiling_problem";
    assert_eq!(
        list_headers("wave"),
        format!("{host} elementwise storage target tile_iterator tiling_data ub_map vector")
    );
    assert!(list_headers("waves").contains("broadcast_tiler"));
}

#[test]
fn a_storage_type_without_conversions_does_not_compile() {
    let wave = compile_operator(many::OPS, "wave");
    let mut files = emit::sources([&wave]);
    replace_in_file(
        &mut files,
        &layout::get_kernel_path(&wave),
        "Inputs = LaneList<float>",
        "Inputs = LaneList<uint32_t>",
    );
    let arguments = Arguments::default().with_input("a", TensorDesc::new(DType::F32, [8]));
    let emulated = EmulatedOperator::from_files(&wave, files);
    let error = emulated.and_then(|it| it.run_kernel(&arguments, &Options::default())).unwrap_err().to_string();
    assert!(error.contains("Storage<unsigned int>"), "{error}");
}

#[test]
fn no_variable_or_scalar_of_the_catalogue_is_anonymous() {
    let is_numbered = |word: &&str| word.strip_prefix(['t', 's', 'v']).is_some_and(|it| it.parse::<u32>().is_ok());
    let operators = compile_catalogue();
    let files = emit::sources(&operators);
    for path in operators.iter().flat_map(|it| [layout::get_kernel_path(it), layout::get_host_path(it)]) {
        let code = files[&path].lines().filter_map(|line| line.split("//").next());
        let mut words = code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        assert_eq!(words.find(is_numbered), None, "{path}");
    }
}
