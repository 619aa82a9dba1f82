//! Legal and distinct names for CANN and for C++, as close to the author's as they can be.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// The one output tensor of an operator with `packed_outputs`.
pub const PACKED_OUTPUT: &str = "out";
/// The attribute that gives shape inference the outputs' type, where the inputs leave it open.
pub const DTYPE_ATTRIBUTE: &str = "dst_type";

/// What a backward operator's type adds to the forward one's.
pub(crate) const GRADIENT_SUFFIX: &str = "Grad";

/// The lower-case identifiers that C++, its library's macros or Ascend C reserve.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bfloat16_t bitand bitor bool break case catch char \
    char16_t char32_t char8_t class co_await co_return co_yield compl complex32 complex64 concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum errno explicit export \
    extern false float for friend goto half if inline int int16_t int32_t int64_t int8_t linux long mutable namespace new \
    noexcept not not_eq nullptr ogdsl operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed size_t sizeof static static_assert static_cast std stderr stdin stdout struct switch \
    template this thread_local throw true try typedef typeid typename typeof uint16_t uint32_t uint64_t uint8_t union \
    unix unsigned using virtual void volatile wchar_t while xor xor_eq block_idx block_num asc_create_mask_b8 \
    asc_create_mask_b16 asc_create_mask_b32 asc_mem_bar d_fileno float16_t float32_t math_errhandling sa_handler \
    sa_sigaction sched_priority si_addr si_band si_code si_int si_lower si_pid si_status si_upper si_value st_atime \
    st_ctime st_mtime";

/// The emitter makes several namers for each kernel body, so they share one set of those words.
static RESERVED_SET: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split_whitespace().collect());

/// The names of the other parameters and variables of the kernel's entry and of the generated aclnn function.
const RESERVED_PORTS: &str = "acl_in_executor attr_desc dfx_id executor executor_space in_cont_workspace_size \
    in_un_cont_tensors input_desc nnop_executor op_type output_desc pipe ret soc_support_list soc_support_list_len stream \
    support_list tiling tiling_id time_stamp viewcopy_executor viewcopy_ws_size workspace workspace_size";

/// CANN's build makes each attribute a parameter of a Python function. These are the keywords, and that function's names.
const RESERVED_ATTRIBUTES: &str = "archlinux arg as asc_opc_path asc_path ascend_home_path ascendc_api_version \
    ascendc_api_version_file ascendc_api_version_header_path ascendc_src_dir ascendc_src_dir_ex ascendc_src_file async \
    attr await bisheng bisheng_path code_channel compile_op custom_all_compile_options custom_all_compile_options_soc \
    custom_compile_options custom_compile_options_soc def del elif except finally from get_code_channel \
    get_current_build_config get_dtype_fmt_options get_kernel_source get_soc_spec global impl_mode import in is \
    isinstance kernel_name lambda len list locals msg nonlocal op_info options origin_func_name os pass platform raise re \
    result shutil soc_short soc_version src src_file src_file_dict tikcpp_path tuple with yield";

/// Operator types that would not compile. The type names a class in CANN's namespace `ops` that derives from `OpDef`,
/// a class in `ge::op`, the function `aclnn<type>` and, with `Tiling` appended, a global struct.
const RESERVED_OP_TYPES: &str = "AclnnOpGenerator AttrDataType CfgGenerator CommentSection DependScope FollowType \
    FormatCheckOption Generator GeneratorFactory InitValueNum InitValueType ItemFindStatus OpAttrDef OpAttrDefImpl OpDef \
    OpDefCreator OpDefFactory OpDefImpl OpParamDef OpParamDefImpl OpParamTrunk OpProtoGenerator Option ScalarType \
    ScalarVar \
    Attr GetInferDataType GetInferShape GetInferShapeRange SetInferDataType SetInferShape \
    AscendString OpBool OpFloat OpInt OpString TensorDesc TensorType \
    Finalize Init Status \
    BatchNorm Compute ConfusionTranspose DeepNorm GroupNorm LayerNorm LayerNormGrad LayerNormGradBeta LayerNormSeparate \
    LogSoftMax Mc2Cc Mc2Init Pad RmsNorm SoftMax Topk UnPad";

/// Names that a variable can have but a kernel cannot, because it is a global function that CANN's build also defines as
/// a macro.
const RESERVED_KERNELS: &str =
    "defined intptr_t main offsetof ptrdiff_t uintptr_t va_arg va_copy va_end va_list va_start";

/// Allocates names that differ from each other and from the reserved ones.
#[derive(Clone)]
pub struct Namer {
    used_names: HashSet<String>,
    /// The last numeric suffix of each preferred name, which makes naming an unrolled loop's variables linear in time.
    last_suffixes: HashMap<String, usize>,
}

impl Namer {
    /// For the variables of one C++ function, which already has the names in `taken`.
    pub fn new<'a>(used_names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { used_names: used_names.into_iter().map(str::to_owned).collect(), last_suffixes: HashMap::new() }
    }

    /// For the lanes of an operator with this many attributes. aclnn calls a lone output `out`, whatever its own name,
    /// and keeps attribute `i` in `tmp<i>`.
    pub(crate) fn for_ports(attributes: usize) -> Self {
        let mut namer = Self::new(RESERVED_PORTS.split_whitespace().chain([DTYPE_ATTRIBUTE]));
        namer.used_names.extend((0..attributes).map(|index| format!("tmp{index}")));
        namer.claim_port(PACKED_OUTPUT);
        namer
    }

    /// For the attributes, once the lanes have their names.
    pub(crate) fn for_attributes(mut self) -> Self {
        self.used_names.extend(RESERVED_ATTRIBUTES.split_whitespace().map(str::to_owned));
        self
    }

    /// A variable's name. It is in lower case, which keeps it clear of Ascend C's functions and of macros.
    pub fn claim_variable(&mut self, preferred_name: &str) -> String {
        self.claim_name(preferred_name, |name| vec![name.to_owned()])
    }

    /// A lane's or an attribute's name. CANN also writes it in capitals and in camel case, and with the endings `_ref` and
    /// `Out`, so it stays distinct in all those forms.
    pub(crate) fn claim_port(&mut self, preferred_name: &str) -> String {
        self.claim_name(preferred_name, |name| {
            let bare = name.replace('_', "");
            vec![name.to_owned(), format!("{bare}ref"), format!("{bare}out"), bare]
        })
    }

    fn claim_name(&mut self, preferred_name: &str, forms: impl Fn(&str) -> Vec<String>) -> String {
        let base = sanitize_identifier(preferred_name);
        let number = self.last_suffixes.entry(base.clone()).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { base.clone() } else { format!("{base}_{number}") };
            if forms(&name).iter().all(|form| !self.used_names.contains(form) && !RESERVED_SET.contains(form.as_str()))
            {
                self.used_names.extend(forms(&name));
                return name;
            }
        }
    }
}

/// ASCII snake case that starts with a letter. Any other character is spelt by its code point, so that names stay apart.
fn sanitize_identifier(name: &str) -> String {
    let spell =
        |letter: char| if letter.is_ascii() { letter.to_string() } else { format!("_u{:x}_", u32::from(letter)) };
    let snake = name.chars().map(spell).collect::<String>().to_snake_case();
    if snake.starts_with(|first: char| first.is_ascii_alphabetic()) { snake } else { format!("v{snake}") }
}

/// The type in CANN of an operator with this function name: `Og`, so that it cannot conflict with a built-in, then its words.
pub(crate) fn derive_op_type(function: &str) -> String {
    append_word("Og", &sanitize_identifier(function).to_upper_camel_case())
}

/// A type in CANN with more capitalised text at its end.
pub(crate) fn append_word(op_type: &str, word: &str) -> String {
    let mut name = op_type.to_owned();
    for letter in word.chars() {
        // CANN's tools disagree on where words end in a run of capitals.
        let follows_capital = name.ends_with(|last: char| last.is_ascii_uppercase());
        name.push(if follows_capital { letter.to_ascii_lowercase() } else { letter });
    }
    name
}

/// Whether all of CANN's tools turn the type `name` into the same kernel name.
pub(crate) fn is_op_type(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|letter| letter.is_ascii_alphanumeric())
        && !name.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase))
}

/// Whether the type `name`, or the kernel name that follows from it, belongs to C++, CANN or the generated code.
pub(crate) fn is_reserved_op_type(name: &str) -> bool {
    let kernel = derive_kernel_name(name);
    RESERVED_OP_TYPES.split_whitespace().any(|reserved| reserved == name)
        || RESERVED.split_whitespace().chain(RESERVED_KERNELS.split_whitespace()).any(|reserved| reserved == kernel)
        || kernel.starts_with("ogdsl")
}

/// CANN's name for the kernel and the files of an operator type.
pub(crate) fn derive_kernel_name(op_type: &str) -> String {
    let word_start = |(index, letter): (usize, char)| {
        (index > 0 && letter.is_ascii_uppercase()).then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
    };
    op_type.chars().enumerate().flat_map(word_start).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_types_survive_the_conversions_of_cann() {
        for (function, kernel) in [
            ("complex_mul", "og_complex_mul"),
            ("mul_2", "og_mul2"),
            ("adam_w_v2", "og_adam_wv2"),
            ("a_b_c", "og_ab_c"),
            ("_private", "og_private"),
            ("乘", "og_u4e58"),
        ] {
            assert!(is_op_type(&derive_op_type(function)), "{function}");
            assert_eq!(derive_kernel_name(&derive_op_type(function)), kernel);
        }
    }

    #[test]
    fn ports_stay_distinct_in_every_form() {
        let mut namer = Namer::for_ports(0);
        let ports = ["x", "X", "x_1", "x1", "x_ref", "class", "tiling", "_", "角"].map(|name| namer.claim_port(name));
        assert_eq!(ports, ["x", "x_2", "x_1", "x1_2", "x_ref_2", "class_2", "tiling_2", "v", "u89d2"]);
    }
}
