//! The arguments of one call of an operator, and the smaller calls that a failing one is shrunk to.

use itertools::Itertools;
use ogdsl_compiler::Scalar;

use super::value::Value;

/// The arguments of one call.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// The index of the operator's signature.
    pub signature: usize,
    /// The data of each input lane, or `None` if the lane is absent.
    pub lanes: Vec<Option<LaneData>>,
    /// The value of each attribute, or `None` for its default.
    pub attributes: Vec<Option<Value>>,
}

/// The elements of one input lane.
#[derive(Clone, Debug)]
pub struct LaneData {
    /// The tensor's shape.
    pub shape: Vec<usize>,
    /// The elements, which are repeated or truncated to fill the shape.
    pub values: Vec<Value>,
}

impl LaneData {
    /// The element that broadcasting maps to the flat `index` of the result.
    fn get_element(&self, result_shape: &[usize], mut index: usize) -> Value {
        let (mut offset, mut stride) = (0, 1);
        for (&extent, &result_extent) in self.shape.iter().rev().zip(result_shape.iter().rev()) {
            offset += index % result_extent % extent * stride;
            (index, stride) = (index / result_extent, stride * extent);
        }
        self.values[offset % self.values.len()]
    }
}

impl TestCase {
    /// The shape of the result, by NumPy's broadcasting rules.
    pub fn compute_result_shape(&self) -> Vec<usize> {
        let rank = self.lanes.iter().flatten().map(|data| data.shape.len()).max().unwrap_or_default();
        let find_extent = |axis_from_end: usize| {
            let extents = self.lanes.iter().flatten().filter_map(|data| data.shape.iter().nth_back(axis_from_end));
            extents.copied().find(|&extent| extent != 1).unwrap_or(1)
        };
        (0..rank).rev().map(find_extent).collect()
    }

    /// The inputs of each element of the result, up to the point where they start to repeat.
    pub fn iter_element_inputs(&self) -> impl Iterator<Item = Vec<Option<Value>>> {
        let shape = self.compute_result_shape();
        let (&extent, inner) = shape.split_first().unwrap_or((&1, &[]));
        // Along the outermost axis, a lane repeats if its values fill a whole number of strides.
        let find_period = |data: &LaneData| {
            let stride = data.shape.iter().skip(1).product::<usize>().max(1);
            if data.values.len().is_multiple_of(stride) { data.values.len() / stride } else { extent }
        };
        let full_rank = self.lanes.iter().flatten().filter(|data| data.shape.len() == shape.len());
        let period = full_rank.filter(|data| data.shape.first() != Some(&1)).map(find_period).all_equal_value();
        let count = period.unwrap_or(extent).min(extent) * inner.iter().product::<usize>();
        (0..count).map(move |index| self.get_element_inputs(&shape, index))
    }

    /// The inputs of the element at the flat `index` of the result.
    pub fn get_element_inputs(&self, result_shape: &[usize], index: usize) -> Vec<Option<Value>> {
        self.lanes.iter().map(|lane| lane.as_ref().map(|data| data.get_element(result_shape, index))).collect()
    }

    /// Smaller test cases that may also fail, the smallest first. `failing_index` is that of a wrong element, if any.
    pub(super) fn list_shrink_candidates(&self, types: &[Scalar], failing_index: Option<usize>) -> Vec<Self> {
        let shape = self.compute_result_shape();
        let edit_lanes = |edit: &dyn Fn(&mut LaneData)| {
            let mut case = self.clone();
            case.lanes.iter_mut().flatten().for_each(edit);
            case
        };
        let mut candidates = Vec::new();
        if shape.iter().product::<usize>() > 1 {
            let index = failing_index.unwrap_or_default();
            candidates.push(edit_lanes(&|data| {
                *data = LaneData { shape: vec![1], values: vec![data.get_element(&shape, index)] };
            }));
        }
        for (axis_from_end, &extent) in shape.iter().rev().enumerate() {
            let reductions = std::iter::successors(Some(extent / 2), |n| Some(n / 2)).take_while(|&n| n > 0);
            candidates.extend(reductions.map(|reduction| {
                edit_lanes(&|data| {
                    if let Some(lane_extent) = data.shape.iter_mut().nth_back(axis_from_end) {
                        *lane_extent = (extent - reduction).min(*lane_extent);
                    }
                })
            }));
        }
        for (lane, data) in self.lanes.iter().enumerate() {
            if let Some(data) = data
                && let [value] = data.values[..]
            {
                for simpler in list_simpler_values(value, types[lane]) {
                    let mut case = self.clone();
                    case.lanes[lane] = Some(LaneData { shape: data.shape.clone(), values: vec![simpler] });
                    candidates.push(case);
                }
            }
        }
        candidates
    }
}

/// The values that are easier to read than `value`, the simplest first.
fn list_simpler_values(value: Value, ty: Scalar) -> Vec<Value> {
    let small = [0, 1, -1, 2].map(Value::from);
    let rounded = (0..6).filter_map(|digits| match value {
        Value::Real(real) => format!("{real:.digits$e}").parse::<f64>().ok().map(Value::from),
        _ => None,
    });
    let candidates = small.into_iter().chain(rounded).map(|candidate| candidate.cast_to(ty));
    candidates.take_while(|candidate| !candidate.is_matched_by(value)).collect()
}
