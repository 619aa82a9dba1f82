//! The baselines compute what they claim to, and the model agrees with the hardware.

mod baselines;
mod calibration;
