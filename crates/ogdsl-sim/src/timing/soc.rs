//! The chips, and the state of their cache at launch.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoEnumIterator};

use super::constants::{CONSTANTS, Chip};

/// A member of the Ascend 910B family. Parses from and prints as `910B1` to `910B4`.
#[derive(Clone, Copy, Debug, Default, Deserialize, EnumIter, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Soc {
    /// 48 vector cores at the highest clock.
    #[serde(rename = "910B1")]
    Ascend910B1,
    /// 48 vector cores.
    #[default]
    #[serde(rename = "910B2")]
    Ascend910B2,
    /// 40 vector cores.
    #[serde(rename = "910B3")]
    Ascend910B3,
    /// 40 vector cores, with half the L2 and half the HBM bandwidth.
    #[serde(rename = "910B4")]
    Ascend910B4,
}

impl Soc {
    /// Every SoC, in order.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    /// The number of vector cores.
    pub fn cores(self) -> u32 {
        self.get_chip().cores
    }

    /// The clock of a core.
    pub fn clock_mhz(self) -> u32 {
        self.get_chip().clock_mhz
    }

    /// The physical size of one core's unified buffer, reserved parts included.
    pub fn ub_bytes(self) -> u32 {
        self.get_chip().ub_kib << 10
    }

    /// The size of the L2 cache that all cores share.
    pub fn l2_bytes(self) -> u64 {
        self.get_chip().l2_mib << 20
    }

    pub(super) fn get_chip(self) -> &'static Chip {
        &CONSTANTS.soc[&self.to_string()]
    }
}

/// The state of L2 when a kernel starts. Parses from and prints as `warm` or `cold`.
#[derive(Clone, Copy, Debug, Default, Deserialize, EnumIter, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cache {
    /// L2 holds what an identical call has just left there.
    #[default]
    Warm,
    /// L2 holds none of this call's tensors.
    Cold,
}

serde_plain::derive_display_from_serialize!(Soc);
serde_plain::derive_display_from_serialize!(Cache);

/// The error for a string that is not the name of a [`Soc`] or of a [`Cache`] state.
#[derive(Debug, thiserror::Error)]
#[error("`{given}` is not one of {}", known.join(", "))]
pub struct UnknownName {
    given: String,
    known: Vec<String>,
}

fn parse_variant_name<T: IntoEnumIterator + ToString>(name: &str) -> Result<T, UnknownName> {
    T::iter()
        .find(|value| value.to_string().eq_ignore_ascii_case(name))
        .ok_or_else(|| UnknownName { given: name.into(), known: T::iter().map(|value| value.to_string()).collect() })
}

impl FromStr for Soc {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        parse_variant_name(name)
    }
}

impl FromStr for Cache {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        parse_variant_name(name)
    }
}
