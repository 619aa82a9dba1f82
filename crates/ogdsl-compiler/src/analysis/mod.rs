//! Analyses that several stages share.

pub mod cost;
pub mod exactness;
pub mod liveness;
pub mod predicates;
pub(crate) mod rounded_quotients;
