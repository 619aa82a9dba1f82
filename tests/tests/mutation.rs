//! Every barrier, flag and EnQue/DeQue pair that is emitted is needed: without it, the emulator reports a fault.
//!
//! Each such line is wrapped in a test of an extra attribute, so that one build holds all of an operator's mutants.

use std::collections::BTreeSet;

use ogdsl::compiler::ir::interface::Attribute;
use ogdsl::compiler::{Constant, Scalar};
use ogdsl::emulate::{Arguments, EmulatedOperator, to_dtype};
use ogdsl::sim::{FaultKind, Options, Tensor};
use ogdsl::{Compiled, emit, layout};
use rand::prelude::*;

use crate::broadcasting::probes;
use crate::common::{compile_catalogue_operator, compile_operator, replace_in_file};

/// These have so few instructions that no barrier of their own makes one of the skeleton's redundant.
#[ogdsl::ops]
mod short {
    #[op(dtypes(f16))]
    pub fn butterfly(x: f32, y: f32) -> (f32, f32) {
        (x + y, x - y)
    }

    #[op]
    pub fn product(#[dtypes(f16)] x: f32, y: f32) -> f32 {
        x * y
    }

    #[op]
    pub fn sum(x: f32, y: f32) -> f32 {
        x + y
    }

    #[op]
    pub fn remainder(x: f32, y: f32) -> f32 {
        x % y
    }
}

const PIPELINE: &str = "op_kernel/ogdsl_elementwise.h";

/// The path of a file, and the number of a line in it.
type Site = (String, usize);

/// An operator with an extra attribute `mutant`. Its value `i` removes the synchronization at `sites[i]`.
struct Mutants {
    compiled: Compiled,
    emulated: EmulatedOperator,
    sites: Vec<Site>,
}

impl Mutants {
    fn new(mut compiled: Compiled) -> Self {
        let name = String::from("mutant");
        compiled.abi.attribute_ports.push(name.clone());
        compiled.interface.attributes.push(Attribute { name, ty: Scalar::I32, variants: Vec::new(), default: None });
        let mut files = emit::sources([&compiled]);
        // An EnQue is removed together with its DeQue. The two pairs are the first mutants.
        let mut sites = Vec::new();
        for pair in [
            [
                ("inputQueue_.EnQue(buffer);", "unqueued_[loadCount_++ % 2] = buffer;"),
                ("inputBuffer_ = inputQueue_.template DeQue<uint8_t>();", "inputBuffer_ = unqueued_[useCount_++ % 2];"),
            ],
            [
                ("outputQueue_.EnQue(outputBuffer_);", ""),
                ("outputBuffer_ = outputQueue_.template DeQue<uint8_t>();", ""),
            ],
        ] {
            let line = files[PIPELINE].lines().position(|line| line.contains(pair[0].0)).unwrap() + 1;
            for (original, mutated) in pair {
                replace_in_file(&mut files, PIPELINE, original, &format_mutant(sites.len(), original, mutated));
            }
            sites.push((PIPELINE.to_owned(), line));
        }
        for (path, text) in files.iter_mut().filter(|(path, _)| path.starts_with("op_kernel")) {
            let mutate_line = |(index, line): (usize, &str)| {
                if !["PipeBarrier<", "SetAndWaitFlag<"].iter().any(|start| line.trim().starts_with(start)) {
                    return line.to_owned();
                }
                sites.push((path.clone(), index + 1));
                format_mutant(sites.len() - 1, line, "")
            };
            *text = text.lines().enumerate().map(mutate_line).collect::<Vec<_>>().join("\n");
        }
        for (path, anchor, insertion) in [
            ("op_kernel/ogdsl_vector.h", "using namespace AscendC;", "static int mutant;"),
            (PIPELINE, "RawTensor inputBuffer_;", "RawTensor unqueued_[2]; int loadCount_ = 0, useCount_ = 0;"),
            (&layout::get_tiling_path(&compiled), "ogdsl::TilingData common;", "int32_t mutant;"),
            (&layout::get_tiling_path(&compiled), "sizeof(", "true || "),
            (&layout::get_kernel_path(&compiled), "AscendC::TPipe pipe;", "ogdsl::mutant = tilingData.mutant;"),
            (&layout::get_host_path(&compiled), "return ComputeTilingData(", "tiling->mutant = mutant;"),
        ] {
            replace_in_file(&mut files, path, anchor, &format!("{insertion} {anchor}"));
        }
        Self { emulated: EmulatedOperator::from_files(&compiled, files).unwrap(), compiled, sites }
    }

    /// Runs ever larger calls, with equal and with broadcast shapes. Returns the selected sites whose removal no call detects.
    fn find_survivors(&self, is_selected: impl Fn(&Site) -> bool) -> BTreeSet<Site> {
        let mut survivors: Vec<_> = (0..self.sites.len()).filter(|&mutant| is_selected(&self.sites[mutant])).collect();
        let mut rng = StdRng::seed_from_u64(2);
        let sizes = [[3, 40], [9, 128], [5000, 3], [700, 64], [3000, 73], [400, 701], [30, 9000], [9000, 64]];
        for ([row_count, column_count], pattern) in itertools::iproduct!(sizes, 0..5) {
            if survivors.is_empty() {
                break;
            }
            let make_tensor = |(lane, &ty): (usize, &Scalar)| {
                let shape = match pattern {
                    1 | 2 if lane % 2 == pattern - 1 => [1, column_count],
                    3 | 4 if lane % 2 == pattern - 3 => [row_count, 1],
                    _ => [row_count, column_count],
                };
                // Random bits include every class of float, so the slow paths run too.
                let mut bytes = vec![0; shape[0] * shape[1] * ty.size()];
                rng.fill_bytes(&mut bytes);
                Tensor::new(to_dtype(ty), shape, bytes).unwrap()
            };
            let interface = &self.compiled.interface;
            let tensors: Vec<_> = interface.signatures[0].inputs.iter().enumerate().map(make_tensor).collect();
            let lanes = interface.inputs.iter().zip(&tensors);
            let arguments = lanes.fold(Arguments::default(), |all, (lane, tensor)| all.with_input(&lane.name, tensor));
            let run_mutant = |mutant: i64| {
                let arguments = arguments.clone().with_attribute("mutant", Constant { ty: Scalar::I32, bits: mutant });
                self.emulated.run_kernel(&arguments, &Options::default())
            };
            run_mutant(-1).unwrap();
            survivors.retain(|&mutant| {
                run_mutant(mutant as i64).inspect_err(|error| assert!(error.fault().is_some(), "{error}")).is_ok()
            });
        }
        survivors.into_iter().map(|mutant| self.sites[mutant].clone()).collect()
    }
}

fn format_mutant(index: usize, original: &str, mutated: &str) -> String {
    format!("if (mutant == {index}) {{ {mutated} }} else {{ {original} }}")
}

/// The headers of the skeleton's kernel side.
fn list_skeleton_headers() -> Vec<String> {
    let directory = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../templates/skeleton/op_kernel")).unwrap();
    directory.map(|entry| format!("op_kernel/{}", entry.unwrap().file_name().display())).collect()
}

#[test]
fn each_barrier_of_a_kernel_is_needed() {
    let skeleton = list_skeleton_headers();
    for name in ["complex_mul", "complex_mul_grad", "polar"] {
        let survivors =
            Mutants::new(compile_catalogue_operator(name)).find_survivors(|(path, _)| !skeleton.contains(path));
        assert_eq!(survivors, BTreeSet::new(), "{name}");
    }
}

#[test]
fn each_barrier_flag_and_queue_cycle_of_the_skeleton_is_needed() {
    let skeleton = list_skeleton_headers();
    let (mut tried, mut survivors, mut headers) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for operator in [
        compile_operator(short::OPS, "product"),
        compile_operator(short::OPS, "sum"),
        compile_operator(short::OPS, "butterfly"),
        compile_operator(short::OPS, "remainder"),
        compile_operator(probes::OPS, "copy_lanes"),
        compile_catalogue_operator("polar"),
        compile_operator(probes::OPS, "gather_interleave"),
        compile_operator(probes::OPS, "three_regions"),
        // The first instruction after its slow path reads the result of the slow path's last instruction.
        compile_catalogue_operator("complex_exp"),
    ] {
        headers.extend(emit::sources([&operator]).into_keys());
        let mutants = Mutants::new(operator);
        let is_selected =
            |site: &Site| skeleton.contains(&site.0) && (!tried.contains(site) || survivors.contains(site));
        let remaining = mutants.find_survivors(is_selected);
        survivors.retain(|site| !mutants.sites.contains(site));
        survivors.extend(remaining);
        tried.extend(mutants.sites);
    }
    assert_eq!(survivors, BTreeSet::new());
    assert!(skeleton.iter().all(|path| headers.contains(path)), "no operator here includes one of {skeleton:?}");
}

fn get_fault_after_edits(edits: &[(&str, &str, &str)]) -> FaultKind {
    let operator = compile_catalogue_operator("complex_mul");
    let mut files = emit::sources([&operator]);
    edits.iter().for_each(|(path, from, to)| replace_in_file(&mut files, path, from, to));
    let ones = Tensor::from_slice(to_dtype(Scalar::F32), [64], &[1f32; 64]).unwrap();
    let arguments =
        ["ur", "ui", "vr", "vi"].into_iter().fold(Arguments::default(), |all, lane| all.with_input(lane, &ones));
    let error = EmulatedOperator::from_files(&operator, files)
        .and_then(|edited| edited.run_kernel(&arguments, &Options::default()))
        .unwrap_err();
    error.fault().unwrap_or_else(|| panic!("{error}")).kind
}

#[test]
fn two_outputs_in_one_allocation_are_rejected() {
    let allocation = "outputBuffer_ = outputQueue_.template AllocTensor";
    let wait = "SetFlag<HardEvent::MTE3_V>(EVENT_ID5); WaitFlag<HardEvent::MTE3_V>(EVENT_ID5);";
    let reuse = format!("if (kLane == 1) {{ {wait} }} else {allocation}");
    let edits = [
        (PIPELINE, allocation, reuse.as_str()),
        (
            PIPELINE,
            "outputQueue_.FreeTensor(outputBuffer_);",
            "if (kLane == 1) outputQueue_.FreeTensor(outputBuffer_);",
        ),
    ];
    assert_eq!(get_fault_after_edits(&edits), FaultKind::SharedAllocation);
}

#[test]
fn a_named_tiling_key_is_rejected() {
    let edit = (
        "op_kernel/og_complex_mul.cpp",
        "if (TILING_KEY_IS(0))",
        "constexpr int kKey = 0;\n    if (TILING_KEY_IS(kKey))",
    );
    assert_eq!(get_fault_after_edits(&[edit]), FaultKind::TilingKey);
}
