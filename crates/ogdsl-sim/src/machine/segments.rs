//! Sets of UB bytes, and a map from every UB byte to a value.
//!
//! A kernel accesses the same few dozen ranges repeatedly, so a sorted vector is several times faster than a tree.

use std::ops::Range;

/// Byte ranges of UB that are sorted, nonempty and not adjacent.
#[derive(Clone, Default, Eq, Hash, PartialEq)]
pub struct Footprint(Vec<Range<u32>>);

impl FromIterator<Range<u32>> for Footprint {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, previous| {
            let is_adjacent = next.start <= previous.end;
            if is_adjacent {
                previous.end = previous.end.max(next.end);
            }
            is_adjacent
        });
        Self(ranges)
    }
}

impl From<Range<u32>> for Footprint {
    fn from(range: Range<u32>) -> Self {
        std::iter::once(range).collect()
    }
}

impl Footprint {
    pub fn ranges(&self) -> &[Range<u32>] {
        &self.0
    }

    /// The ranges as slice indices.
    pub fn index_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(to_index_range)
    }

    pub fn len(&self) -> usize {
        self.index_ranges().map(|span| span.len()).sum()
    }

    /// One past its last byte.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |last| last.end)
    }

    pub fn overlaps_with(&self, other: &Self) -> bool {
        other.0.iter().any(|range| {
            let next = self.0.partition_point(|own| own.end <= range.start);
            self.0.get(next).is_some_and(|own| own.start < range.end)
        })
    }
}

pub fn to_index_range(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// A value for every address, stored once for each segment of consecutive addresses.
pub struct Segments<V> {
    /// The start of each segment, followed by the end of the last segment.
    starts: Vec<u32>,
    values: Vec<V>,
}

impl<V: Clone + PartialEq> Segments<V> {
    pub fn new(initial_value: V) -> Self {
        Self { starts: vec![0, u32::MAX], values: vec![initial_value] }
    }

    fn find_segment(&self, address: u32) -> usize {
        self.starts.partition_point(|&start| start <= address) - 1
    }

    pub fn is_single_segment(&self, range: &Range<u32>) -> bool {
        let index = self.find_segment(range.start);
        self.starts[index..=index + 1] == [range.start, range.end]
    }

    /// The segments that overlap `range`, clipped to it.
    pub fn iter_within(&self, range: &Range<u32>) -> impl Iterator<Item = (Range<u32>, &V)> {
        let Range { start, end } = *range;
        (self.find_segment(start)..self.values.len())
            .take_while(move |&index| self.starts[index] < end)
            .map(move |index| (self.starts[index].max(start)..self.starts[index + 1].min(end), &self.values[index]))
    }

    /// Calls `change` on each segment of `footprint`, after splitting those that it covers partially.
    pub fn update_values(&mut self, footprint: &Footprint, mut change: impl FnMut(&mut V)) {
        for (range_index, range) in footprint.0.iter().enumerate() {
            let first = self.find_segment(range.start);
            let segments = self.starts[first..].iter().take_while(|&&start| start < range.end).count();
            if self.starts[first] != range.start || self.starts[first + segments] != range.end {
                return self.replace_segments(&footprint.0[range_index..], |map, range, output| {
                    for (part, value) in map.iter_within(range) {
                        let mut value = value.clone();
                        change(&mut value);
                        output.push((part.start, value));
                    }
                });
            }
            self.values[first..first + segments].iter_mut().for_each(&mut change);
        }
    }

    /// Assigns `value` to all of `footprint`.
    pub fn set_values(&mut self, footprint: &Footprint, value: &V) {
        for (range_index, range) in footprint.0.iter().enumerate() {
            let index = self.find_segment(range.start);
            if self.starts[index..=index + 1] != [range.start, range.end] {
                return self.replace_segments(&footprint.0[range_index..], |_, range, output| {
                    output.push((range.start, value.clone()))
                });
            }
            self.values[index] = value.clone();
        }
    }

    /// Replaces each of `ranges` by the segments that `fill` pushes, and moves the rest of the map only once.
    fn replace_segments(
        &mut self,
        ranges: &[Range<u32>],
        mut fill: impl FnMut(&Self, &Range<u32>, &mut Vec<(u32, V)>),
    ) {
        // The window includes the preceding segment, so that consecutive writes of one value merge into one segment.
        let window = self.find_segment(ranges[0].start.saturating_sub(1))
            ..self.find_segment(ranges[ranges.len() - 1].end - 1) + 1;
        let (mut segments, mut next_address) = (Vec::new(), self.starts[window.start]);
        let copy_unchanged = |gap: Range<u32>, output: &mut Vec<_>| {
            if !gap.is_empty() {
                output.extend(self.iter_within(&gap).map(|(part, value)| (part.start, value.clone())));
            }
        };
        for range in ranges {
            copy_unchanged(next_address..range.start, &mut segments);
            fill(self, range, &mut segments);
            next_address = range.end;
        }
        copy_unchanged(next_address..self.starts[window.end], &mut segments);
        segments.dedup_by(|(_, next), (_, previous)| next == previous);
        self.starts.splice(window.clone(), segments.iter().map(|(start, _)| *start));
        self.values.splice(window, segments.into_iter().map(|(_, value)| value));
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn matches_a_plain_array() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut map, mut expected) = (Segments::new(0), [0; 80]);
        for step in 1..2000 {
            let mut range = || {
                let start = rng.random_range(0..64);
                start..start + rng.random_range(0..16)
            };
            let footprint: Footprint = [range(), range(), range()].into_iter().collect();
            if step % 3 == 0 {
                map.set_values(&footprint, &step);
                footprint.index_ranges().for_each(|span| expected[span].fill(step));
            } else {
                map.update_values(&footprint, |value| *value += 1);
                footprint.index_ranges().flatten().for_each(|index| expected[index] += 1);
            }
            let expanded: Vec<_> =
                map.iter_within(&(0..80)).flat_map(|(part, &value)| part.map(move |_| value)).collect();
            assert_eq!(expanded, expected);
        }
    }
}
