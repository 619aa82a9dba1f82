//! The interpreter's memory. Both branches of an `if` start from the same state, so writes are journaled and rolled
//! back.

use std::collections::BTreeMap;

use super::value::{Domain, Value};

/// The cells that one branch wrote, with their final values.
pub(super) type Writes<I> = BTreeMap<usize, Value<I>>;

pub(super) struct Memory<I> {
    pub cells: Vec<Value<I>>,
    /// For each active branch, the previous values of the cells that it has written.
    journals: Vec<Writes<I>>,
}

impl<I: Copy + PartialEq> Memory<I> {
    pub fn new(cells: Vec<Value<I>>) -> Self {
        Self { cells, journals: Vec::new() }
    }

    pub fn write_cell(&mut self, cell: usize, value: Value<I>) {
        let before = std::mem::replace(&mut self.cells[cell], value);
        if let Some(journal) = self.journals.last_mut() {
            journal.entry(cell).or_insert(before);
        }
    }

    /// Drops the cells of a call that has ended.
    pub fn pop_cells(&mut self, length: usize) {
        self.cells.truncate(length);
        if let Some(journal) = self.journals.last_mut() {
            journal.split_off(&length);
        }
    }

    pub fn begin_branch(&mut self) {
        self.journals.push(Writes::new());
    }

    /// Restores the cells to what they were at [`Self::begin_branch`].
    pub fn end_branch(&mut self) -> Writes<I> {
        let mut writes = self.journals.pop().unwrap_or_default();
        for (&cell, value) in &mut writes {
            std::mem::swap(&mut self.cells[cell], value);
        }
        writes
    }

    /// Applies the writes of both branches, selected by `condition`.
    pub fn merge_writes(
        &mut self,
        domain: &mut impl Domain<Item = I>,
        condition: I,
        then: &Writes<I>,
        otherwise: &Writes<I>,
    ) {
        for &cell in then.keys().chain(otherwise.keys().filter(|cell| !then.contains_key(cell))) {
            let [a, b] = [then, otherwise].map(|writes| writes.get(&cell).unwrap_or(&self.cells[cell]));
            let joined = Value::build_select(domain, condition, a, b);
            self.write_cell(cell, joined);
        }
    }
}
