//! The set of results that a device may return for one value.

use std::cmp::{max_by, min_by};
use std::fmt;

use super::value::Value;

/// A set of values of one type. An `f16` or `bf16` is held as an `f32`.
#[derive(Clone, Copy, Debug)]
pub enum Enclosure {
    /// This value only, or any value if it is [`Value::Unspecified`].
    Exact(Value),
    Real(Interval),
    /// The real part and the imaginary part.
    Complex(Interval, Interval),
    /// The least and the greatest value.
    Integer(i64, i64),
    AnyBool,
}

/// A range of floats, in which -0 is less than +0, and possibly NaN.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The least and the greatest value, or `None` if the only member is NaN.
    pub bounds: Option<(f32, f32)>,
    pub has_nan: bool,
}

impl Interval {
    pub fn new(low: f32, high: f32) -> Self {
        Self { bounds: Some((low, high)), has_nan: false }
    }

    pub fn from_point(value: f32) -> Self {
        if value.is_nan() { Self { bounds: None, has_nan: true } } else { Self::new(value, value) }
    }

    pub fn contains(self, value: f32) -> bool {
        let is_within = |(low, high): (f32, f32)| low.total_cmp(&value).is_le() && value.total_cmp(&high).is_le();
        if value.is_nan() { self.has_nan } else { self.bounds.is_some_and(is_within) }
    }

    /// The distance between the bounds.
    pub fn width(self) -> f64 {
        self.bounds.filter(|(low, high)| low != high).map_or(0.0, |(low, high)| f64::from(high) - f64::from(low))
    }

    fn merge_with(self, other: Self) -> Self {
        let merged = self.bounds.zip(other.bounds).map(|((low, high), (other_low, other_high))| {
            (min_by(low, other_low, f32::total_cmp), max_by(high, other_high, f32::total_cmp))
        });
        Self { bounds: merged.or(self.bounds).or(other.bounds), has_nan: self.has_nan || other.has_nan }
    }
}

impl Enclosure {
    /// The set of all values.
    pub const UNBOUNDED: Self = Self::Exact(Value::Unspecified);

    pub fn contains(self, value: Value) -> bool {
        match (self, value) {
            (Self::Exact(expected), _) => expected.is_matched_by(value),
            (Self::Real(interval), Value::Real(real)) => interval.contains(real as f32),
            (Self::Complex(re, im), Value::Complex(z)) => re.contains(z.re as f32) && im.contains(z.im as f32),
            (Self::Integer(low, high), Value::Integer(integer)) => (low..=high).contains(&integer),
            (Self::AnyBool, Value::Bool(_)) => true,
            _ => false,
        }
    }

    /// The smallest enclosure of both sets.
    pub fn merge_with(self, other: Self) -> Self {
        match (self.to_range(), other.to_range()) {
            _ if matches!(other, Self::Exact(value) if self.contains(value)) => self,
            (Self::Real(a), Self::Real(b)) => Self::Real(a.merge_with(b)),
            (Self::Complex(a_re, a_im), Self::Complex(b_re, b_im)) => {
                Self::Complex(a_re.merge_with(b_re), a_im.merge_with(b_im))
            }
            (Self::Integer(a_low, a_high), Self::Integer(b_low, b_high)) => {
                Self::Integer(a_low.min(b_low), a_high.max(b_high))
            }
            (Self::AnyBool, Self::AnyBool) => Self::AnyBool,
            _ => Self::UNBOUNDED,
        }
    }

    /// The one interval of a float, or the two of a complex number.
    pub fn list_intervals(self) -> Vec<Interval> {
        match self.to_range() {
            Self::Real(interval) => vec![interval],
            Self::Complex(re, im) => vec![re, im],
            Self::Exact(_) | Self::Integer(..) | Self::AnyBool => Vec::new(),
        }
    }

    /// Converts an exact value to the range variant of its type.
    fn to_range(self) -> Self {
        match self {
            Self::Exact(Value::Real(real)) => Self::Real(Interval::from_point(real as f32)),
            Self::Exact(Value::Complex(z)) => {
                Self::Complex(Interval::from_point(z.re as f32), Interval::from_point(z.im as f32))
            }
            Self::Exact(Value::Integer(integer)) => Self::Integer(integer, integer),
            Self::Exact(Value::Bool(_)) => Self::AnyBool,
            _ => self,
        }
    }
}

impl From<Value> for Enclosure {
    fn from(value: Value) -> Self {
        Self::Exact(value)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.bounds {
            Some((low, high)) => write!(f, "{low:?} to {high:?}{}", if self.has_nan { " or NaN" } else { "" }),
            None => f.write_str("NaN"),
        }
    }
}

impl fmt::Display for Enclosure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(value) => value.fmt(f),
            Self::Real(interval) => interval.fmt(f),
            Self::Complex(re, im) => write!(f, "({re}) + ({im})i"),
            Self::Integer(low, high) => write!(f, "{low} to {high}"),
            Self::AnyBool => f.write_str("true or false"),
        }
    }
}
