//! A min-heap with `f64` keys.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

/// Items in ascending order of their keys.
pub(super) struct PriorityQueue<T>(BinaryHeap<Reverse<(OrderedFloat<f64>, T)>>);

impl<T: Ord> PriorityQueue<T> {
    pub fn new() -> Self {
        Self(BinaryHeap::new())
    }

    pub fn push(&mut self, key: f64, item: T) {
        self.0.push(Reverse((OrderedFloat(key), item)));
    }

    pub fn peek_key(&self) -> Option<f64> {
        self.0.peek().map(|Reverse((key, _))| key.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop().map(|Reverse((_, item))| item)
    }
}
