//! Generates the test cases of one signature of an operator.

use itertools::Itertools;
use ogdsl_compiler::ir::interface::{Attribute, Lane};
use rand::{RngExt, SeedableRng};

use super::samples::{self, Generator};
use super::test_case::{LaneData, TestCase};
use super::value::Value;
use crate::emulate::EmulatedOperator;

/// Rank 0, an empty tensor, and sizes on either side of a 32-byte block and of a 64-element repeat.
const EQUAL_SHAPES: [&[usize]; 6] = [&[], &[2, 0], &[1], &[7], &[5, 13], &[3, 1, 341]];
/// Result shapes of which each lane keeps some axes. Their rows are shorter and longer than a block and than a tile.
const BROADCAST_SHAPES: [&[usize]; 5] = [&[3, 5, 7], &[2, 3, 2, 70], &[301, 3], &[37, 129], &[2, 2053]];
/// Long inputs repeat after this many elements, so that few need evaluating. A prime never aligns with the tiles.
const PERIOD: usize = 251;
/// The period along the outermost axis of a broadcast.
const OUTER_PERIOD: usize = 11;
/// If the attributes and optional lanes have at most this many combinations, all of them are tested.
const MAX_COMBINATIONS: usize = 16;

/// The part of a test case that is not tensor data.
struct Configuration {
    attributes: Vec<Option<Value>>,
    is_lane_present: Vec<bool>,
}

/// The test cases of `signature`. The first signature also gets cases of about `large_element_count` elements.
pub(super) fn generate_cases(
    operator: &EmulatedOperator,
    signature: usize,
    large_element_count: usize,
) -> Vec<TestCase> {
    let (lanes, types) = (&operator.inputs, &operator.signatures[signature].inputs);
    let rng = &mut Generator::seed_from_u64(signature as u64);
    let columns = samples::draw_columns(types, rng);
    let configurations = choose_configurations(lanes, &operator.attributes, rng);
    let build_case = |configuration: &Configuration, build_lane: &mut dyn FnMut(usize) -> LaneData| {
        let presence = configuration.is_lane_present.iter().enumerate();
        let lanes = presence.map(|(lane, is_present)| is_present.then(|| build_lane(lane))).collect();
        TestCase { signature, lanes, attributes: configuration.attributes.clone() }
    };
    let special_values = types.iter().map(|&ty| samples::list_special_values(ty)).collect_vec();
    let draw_lane = |shape: Vec<usize>, value_count: usize, lane: usize, rng: &mut Generator| {
        let values = (0..value_count.max(1)).map(|_| samples::draw_mixed(types[lane], &special_values[lane], rng));
        LaneData { shape, values: values.collect() }
    };
    let draw_equal_case = |shape: &[usize], configuration: &Configuration, rng: &mut Generator| {
        let value_count = shape.iter().product::<usize>().min(PERIOD);
        build_case(configuration, &mut |lane| draw_lane(shape.to_vec(), value_count, lane, rng))
    };
    let required = lanes.iter().positions(|lane| !lane.optional).collect_vec();
    let draw_broadcast_case = |shape: &[usize], configuration: &Configuration, rng: &mut Generator| {
        // Each axis has one required lane that always keeps it. An in-place lane keeps every axis.
        let owners = shape.iter().map(|_| required[rng.random_range(..required.len())]).collect_vec();
        build_case(configuration, &mut |lane| {
            let mut keeps_axis = |owner: usize| owner == lane || lanes[lane].in_place.is_some() || rng.random();
            let extents = shape.iter().zip(&owners).map(|(&extent, &owner)| if keeps_axis(owner) { extent } else { 1 });
            let extents = extents.collect_vec();
            let value_count = extents[0].min(OUTER_PERIOD) * extents[1..].iter().product::<usize>();
            draw_lane(extents.into_iter().skip_while(|&extent| extent == 1).collect(), value_count, lane, rng)
        })
    };

    let (typical, others) = configurations.split_first().expect("there is at least one configuration");
    let mut copy_column = |lane: usize| LaneData { shape: vec![columns[lane].len()], values: columns[lane].clone() };
    let mut cases = vec![build_case(typical, &mut copy_column)];
    cases.extend(others.iter().map(|configuration| draw_equal_case(&[PERIOD], configuration, rng)));
    let mut rotation = configurations.iter().cycle();
    cases.extend(EQUAL_SHAPES.iter().zip(&mut rotation).map(|(shape, it)| draw_equal_case(shape, it, rng)));
    let can_broadcast = lanes.len() > 1;
    if can_broadcast {
        cases.extend(BROADCAST_SHAPES.iter().zip(rotation).map(|(shape, it)| draw_broadcast_case(shape, it, rng)));
    }
    if signature == 0 {
        cases.push(draw_equal_case(&[large_element_count | 1], typical, rng));
        cases
            .extend(can_broadcast.then(|| draw_broadcast_case(&[large_element_count / (3 * 67), 3, 67], typical, rng)));
    }
    cases
}

/// The typical configuration comes first. If there are too many combinations to test them all, each parameter is varied
/// alone, and a random sample of the combinations follows.
fn choose_configurations(lanes: &[Lane], attributes: &[Attribute], rng: &mut Generator) -> Vec<Configuration> {
    let values = attributes.iter().map(samples::list_attribute_values).collect_vec();
    let counts =
        values.iter().map(Vec::len).chain(lanes.iter().map(|lane| 1 + usize::from(lane.optional))).collect_vec();
    let combinations = counts.iter().map(|&count| 0..count).multi_cartesian_product();
    let mut choices = combinations.take(MAX_COMBINATIONS + 1).collect_vec();
    if choices.len() > MAX_COMBINATIONS {
        let vary_alone = |parameter: usize, choice: usize| {
            (0..counts.len()).map(|index| if index == parameter { choice } else { 0 }).collect()
        };
        let varied =
            counts.iter().enumerate().flat_map(|(index, &count)| (0..count).map(move |it| vary_alone(index, it)));
        let sample = (0..MAX_COMBINATIONS / 2).map(|_| counts.iter().map(|&count| rng.random_range(..count)).collect());
        choices = varied.chain(sample).unique().collect();
    }
    let build_configuration = |choice: Vec<usize>| Configuration {
        is_lane_present: choice[values.len()..].iter().map(|&index| index == 0).collect(),
        attributes: values.iter().zip(choice).map(|(values, index)| values[index]).collect(),
    };
    choices.into_iter().map(build_configuration).collect()
}
