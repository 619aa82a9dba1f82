//! The compiler's size limits, which keep any source from exhausting its time, memory or stack.

/// The tokens of one expression, counted along its most deeply nested path.
pub const EXPRESSION_TOKENS: usize = 10_000;
/// The nesting depth of brackets.
pub const NESTING: usize = 200;
/// The nesting depth of expressions, counted through calls. Each arm of a `match` adds a level.
pub const DEPTH: usize = 10_000;
/// The levels of [`DEPTH`] that a call counts for.
pub const CALL_LEVELS: usize = 10;
/// Scalars in one tuple or array, with those of the tuples and arrays inside it; variants of one enum.
pub const TYPE_SIZE: usize = 4096;
/// The nesting depth of blocks that contain items.
pub const ITEM_NESTING: usize = 16;
/// The distinct glob imports of one module or block.
pub const GLOBS: usize = 64;
/// Variables that have been declared and not yet assigned, at one time.
pub const UNINITIALIZED_LOCALS: usize = 256;
/// Expressions evaluated for one operator, once loops are unrolled and calls inlined.
pub const EVALUATION_STEPS: usize = 400_000;
/// Primitive operations of one operator, once the maths library is inlined.
pub const PRIMITIVES: usize = 100_000;
/// Input lanes of one operator, and output lanes.
pub const LANES: usize = 64;
/// Axes of a result, after adjacent axes along which the same inputs are broadcast are merged. Host tiling checks it.
pub const MERGED_RANK: usize = 8;
/// Bytes of tiling data. aclnn's buffer has 8 KiB, and CANN's build adds 8 bytes to the size of the struct.
pub const TILING_BYTES: usize = (8 << 10) - 8;
/// Combinations of storage types of one operator. CANN compiles the kernel once for each.
pub const SIGNATURES: usize = 256;
/// The relative error that `tolerance` may allow.
pub const TOLERANCE: f64 = 0.1;

/// Runs one level of a recursion whose depth follows the source, on a new stack segment if this one is running out.
pub(crate) fn with_sufficient_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
