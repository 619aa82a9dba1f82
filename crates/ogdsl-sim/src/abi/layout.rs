//! Keeps each `#[repr(C)]` struct and its C++ declaration identical.
//!
//! [`assert_layouts`] fails to compile in Rust if a struct's size or fields change. It also describes the layouts, and
//! [`render_static_assertions`] turns that description into assertions that every C++ build checks.

/// The layout of a Rust struct, under the names of its C++ counterpart.
pub struct StructLayout {
    pub cpp_name: &'static str,
    pub size: usize,
    pub fields: &'static [FieldLayout],
}

pub struct FieldLayout {
    /// A member designator, such as `lanes.form`.
    pub cpp_name: &'static str,
    pub offset: usize,
    pub size: usize,
}

/// The size of the field that `_accessor` returns.
pub const fn get_field_size<S, F>(_accessor: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

/// Takes entries of the form `RustType as "CppType", size { rust_field: "cppField", ... }`.
macro_rules! assert_layouts {
    ($($rust:path as $cpp:literal, $size:literal { $($field:ident: $cpp_field:literal),* $(,)? })*) => {
        &[$({
            type Struct = $rust;
            assert!(size_of::<Struct>() == $size, concat!("the size of ", $cpp, " has changed"));
            let _every_field_is_listed = |Struct { $($field: _),* }: Struct| ();
            $crate::abi::layout::StructLayout {
                cpp_name: $cpp,
                size: $size,
                fields: &[$($crate::abi::layout::FieldLayout {
                    cpp_name: $cpp_field,
                    offset: std::mem::offset_of!(Struct, $field),
                    size: $crate::abi::layout::get_field_size(|value: &Struct| &value.$field),
                }),*],
            }
        }),*]
    };
}
pub(super) use assert_layouts;

/// C++ that compiles only if its structs have `layouts`. A class with private fields befriends `LayoutAssertions`.
pub fn render_static_assertions(layouts: &[StructLayout]) -> String {
    let mut text = String::from("namespace ogdsl_sim { struct LayoutAssertions {\n");
    let mut assert_equal = |expression: String, expected: usize| {
        text += &format!("static_assert({expression} == {expected}, \"the layout differs from src/abi\");\n");
    };
    for StructLayout { cpp_name: name, size, fields } in layouts {
        assert_equal(format!("sizeof({name})"), *size);
        for FieldLayout { cpp_name: field, offset, size } in *fields {
            assert_equal(format!("__builtin_offsetof({name}, {field})"), *offset);
            assert_equal(format!("sizeof(static_cast<{name}*>(nullptr)->{field})"), *size);
        }
    }
    text + "}; }\n"
}
