//! The catalogue: real operators, written as any user would write them. Their output is in `generated/`.

mod activation;
mod arithmetic;
mod complex;
mod loss;
mod optimizer;
mod quantization;
mod seismic;

pub use activation::activation_ops;
pub use arithmetic::arithmetic_ops;
pub use complex::complex_ops;
pub use loss::loss_ops;
pub use optimizer::optimizer_ops;
pub use quantization::quantization_ops;
pub use seismic::seismic_ops;

/// Every module of the catalogue.
pub const ALL: &[ogdsl::Ops] = &[
    activation_ops::OPS,
    arithmetic_ops::OPS,
    complex_ops::OPS,
    loss_ops::OPS,
    optimizer_ops::OPS,
    quantization_ops::OPS,
    seismic_ops::OPS,
];
