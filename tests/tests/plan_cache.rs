//! The host caches its tilings. The emulator starts a process for each call, so these tests make several calls from C++.

use ogdsl::compiler::Constant;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::{DType, Options, TensorDesc, Tiling};
use ogdsl::{emit, layout};

use crate::common::{compile_operator, replace_in_file};

#[ogdsl::ops]
mod cached {
    #[op(dtypes(f32, f16))]
    pub fn scaled(x: f32, y: f32, shift: Option<f32>, #[attr] rate: f32) -> f32 {
        x * y * rate + shift.unwrap_or(0.0)
    }
}

/// Tiles the call, then calls that differ from it in one respect each, and then the call again.
const CALL_SEQUENCE: &str = r#"
struct EditableContext : gert::TilingContext {
    template <class Edit>
    void TileEditedCall(const char *label, Edit edit) const
    {
        std::vector<Port> inputs(inputs_.start, inputs_.start + inputs_.size), outputs(1, outputs_.start[0]);
        EditableContext edited = *this;
        edited.inputs_.start = inputs.data();
        edited.outputs_.start = outputs.data();
        edit(edited);
        std::fprintf(stderr, "\n%s", label);
        if (ogdsl::ComputeTiling(&edited) != ge::GRAPH_SUCCESS) std::fputs(" failed", stderr);
    }

    template <class Edit>
    void EditPorts(Edit edit)
    {
        std::for_each(inputs_.start, inputs_.start + inputs_.size, edit);
        edit(outputs_.start[0]);
    }

    static gert::Shape &GetShape(Port &port) { return const_cast<gert::Shape &>(port.shape.GetOriginShape()); }

    static ge::graphStatus TileSequence(gert::TilingContext *context)
    {
        using Edited = EditableContext &;
        const EditableContext &call = static_cast<Edited>(*context);
        float &rate = *const_cast<float *>(context->GetAttrs()->GetFloat(0));
        rate *= 2;
        call.TileEditedCall("rate", [](Edited) {});
        rate /= 2;
        call.TileEditedCall("cores", [](Edited it) { it.platform_.cores /= 2; });
        call.TileEditedCall("l2", [](Edited it) { it.platform_.l2Bytes /= 2; });
        call.TileEditedCall("presence", [](Edited it) { it.inputs_.start[2].present = false; });
        call.TileEditedCall("dtype", [](Edited it) {
            it.EditPorts([](Port &port) { reinterpret_cast<int64_t &>(port.desc) = ge::DT_FLOAT16; });
        });
        call.TileEditedCall("size", [](Edited it) { it.EditPorts([](Port &port) { GetShape(port)[0] *= GetShape(port)[0] > 1 ? 2 : 1; }); });
        call.TileEditedCall("dims", [](Edited it) {
            it.EditPorts([](Port &port) {
                GetShape(port)[0] *= GetShape(port)[0] > 1 ? 2 : 1;
                GetShape(port)[1] /= GetShape(port)[1] > 1 ? 2 : 1;
            });
        });
        call.TileEditedCall("lanes", [](Edited it) { std::swap(it.inputs_.start[0], it.inputs_.start[1]); });
        std::fputs("\noriginal", stderr);
        return ogdsl::ComputeTiling(context);
    }
};
"#;

#[test]
fn a_cached_tiling_equals_a_fresh_one_and_only_the_same_call_finds_it() {
    let compiled = compile_operator(cached::OPS, "scaled");
    let (mut files, host) = (emit::sources([&compiled]), layout::get_host_path(&compiled));
    replace_in_file(&mut files, &host, "namespace ops {", &format!("{CALL_SEQUENCE}\nnamespace ops {{"));
    replace_in_file(&mut files, &host, "SetTiling(ogdsl::ComputeTiling)", "SetTiling(EditableContext::TileSequence)");
    let mut edit_cache = |from, to| replace_in_file(&mut files, "op_host/ogdsl_plan_cache.h", from, to);
    edit_cache("#include <atomic>", "#include <atomic>\n#include <cstdio>");
    edit_cache("plan = search();", "plan = search(); std::fputs(\" searches\", stderr);");
    // The hash includes an address, so the test gives each key its own entry to rule out a chance eviction.
    edit_cache(
        "entries[key.hash >> (64 - kCacheIndexBitCount)]",
        "*std::find_if(entries, std::end(entries), [&](Entry &it) { return it.key == key || it.key.wordCount == 0; })",
    );
    let sequence = EmulatedOperator::from_files(&compiled, files).unwrap();
    let fresh = EmulatedOperator::new(&compiled).unwrap();

    // With equal shapes, the axes merge into one and the lanes are alike, so the last two edits change nothing.
    for (y_shape, last_edits) in [([3000, 64], ["dims", "lanes"]), ([1, 64], ["dims searches", "lanes searches"])] {
        let mut arguments = Arguments::default().with_attribute("rate", Constant::from_f32(0.25));
        for (lane, shape) in [("x", [3000, 64]), ("y", y_shape), ("shift", [3000, 64])] {
            arguments = arguments.with_input(lane, TensorDesc::new(DType::F32, shape));
        }
        let [cached, fresh] = [&sequence, &fresh].map(|it| it.compute_tiling(&arguments, &Options::default()).unwrap());
        let searches = ["rate", "cores", "l2", "presence", "dtype", "size"].map(|edit| format!("{edit} searches\n"));
        assert_eq!(cached.log.trim(), format!("{}{}\noriginal", searches.concat(), last_edits.join("\n")));
        assert_eq!(Tiling { log: String::new(), ..cached }, fresh);
    }
}

#[test]
fn equal_shapes_pass_one_cache_line_of_tiling_data_and_a_broadcast_two() {
    let emulated = EmulatedOperator::new(&compile_operator(cached::OPS, "scaled")).unwrap();
    for (y_shape, expected) in [([3000, 64], (0, 1)), ([1, 64], (1, 2))] {
        let arguments = Arguments::default()
            .with_attribute("rate", Constant::from_f32(0.25))
            .with_input("x", TensorDesc::new(DType::F32, [3000, 64]))
            .with_input("y", TensorDesc::new(DType::F32, y_shape));
        let tiling = emulated.compute_tiling(&arguments, &Options::default()).unwrap();
        assert_eq!((tiling.key, tiling.data.len().div_ceil(64)), expected);
    }
}
