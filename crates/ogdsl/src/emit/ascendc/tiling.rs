//! An operator's tiling data: the struct that its host file fills in and its kernel reads.

use askama::Template;
use indexmap::IndexMap;
use itertools::Itertools;
use ogdsl_compiler::Compiled;
use ogdsl_compiler::abi::names::Namer;
use ogdsl_compiler::ir::kernel::{HostProgram, HostValueId, KernelBody};

use super::syntax::{format_file_comment, get_scalar_type};
use super::variants::Variants;

#[derive(Template)]
#[template(path = "tiling.h.j2")]
struct TilingFile<'a> {
    file_comment: String,
    op_type: &'a str,
    kernel_name: &'a str,
    /// The number of input and output lanes.
    lane_count: usize,
    /// The largest numbers of sources and of edges among the bodies, if the operator broadcasts.
    broadcast_counts: Option<(usize, usize)>,
    /// The name of each member that holds scalars, and the declarations of its fields.
    scalar_structs: Vec<(String, Vec<String>)>,
    has_variants: bool,
    max_bytes: usize,
}

/// Whether the inputs of an operator can have different shapes.
pub(super) fn needs_broadcasting(compiled: &Compiled) -> bool {
    compiled.interface.inputs.len() > 1
}

/// The field of each value that a host program passes to the kernel.
pub(super) fn name_scalar_fields(host: &HostProgram) -> IndexMap<HostValueId, String> {
    let mut namer = Namer::new([]);
    host.list_passed_values().map(|id| (id, namer.claim_variable(&host.values[id].label.to_string()))).collect()
}

/// The member of the tiling struct that holds the scalars of a body. Bodies with the same fields share a member.
pub(super) struct ScalarMembers(Vec<(String, Vec<String>)>);

impl ScalarMembers {
    pub fn new(compiled: &Compiled) -> Self {
        let declare_fields = |KernelBody { host, .. }: &KernelBody| {
            let declare =
                |(id, name): (HostValueId, String)| format!("{} {name};", get_scalar_type(host.values[id].ty));
            name_scalar_fields(host).into_iter().map(declare).collect_vec()
        };
        let fields = compiled.kernel.bodies.iter().map(declare_fields).collect_vec();
        let distinct = fields.iter().filter(|fields| !fields.is_empty()).unique().collect_vec();
        let name_member = |own: &Vec<String>| match fields.iter().position(|other| other == own) {
            Some(first_body) if distinct.len() > 1 => format!("scalarsOfBody{first_body}"),
            _ => "scalars".to_owned(),
        };
        Self(fields.iter().map(|own| (name_member(own), own.clone())).collect())
    }

    pub fn get_name(&self, body_index: usize) -> &str {
        &self.0[body_index].0
    }
}

pub(super) fn render_tiling(compiled: &Compiled) -> String {
    let Compiled { interface, abi, kernel, .. } = compiled;
    TilingFile {
        file_comment: format_file_comment(interface, false),
        op_type: &abi.op_type,
        kernel_name: &abi.kernel_name,
        lane_count: interface.inputs.len() + interface.outputs.len(),
        broadcast_counts: needs_broadcasting(compiled).then(|| (kernel.count_sources(), kernel.count_edges())),
        scalar_structs: ScalarMembers::new(compiled).0.into_iter().filter(|it| !it.1.is_empty()).unique().collect(),
        has_variants: Variants::new(compiled).all.len() > 1,
        max_bytes: kernel.count_tiling_bytes(interface.outputs.len()),
    }
    .to_string()
}
