//! The C++ variables of a `Compute()`.
//!
//! A slot holds several values in turn. It gets one variable for each, so that an instruction shows what it computes. The
//! first variable of a slot is the tensor, and the others are references to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use ogdsl_compiler::abi::names::Namer;
use ogdsl_compiler::ir::kernel::{Statement, StatementKind, UbSlot, ValueLabel};

/// The name of a slot that a skeleton function may overwrite.
const SPARE: &str = "spare";

/// A slot, and the output that it belongs to if it is an output's plane. Each output has a queue buffer of its own.
pub(super) type SlotKey = (UbSlot, Option<usize>);

pub(super) struct Variables {
    pub namer: Namer,
    /// The variables of each slot, by the preferred name of the value that they stand for.
    by_slot: BTreeMap<SlotKey, IndexMap<String, String>>,
    /// The variable for the value that each slot holds now.
    current: HashMap<UbSlot, String>,
    /// The slots in which a value with this name is completed.
    completed: HashSet<(SlotKey, String)>,
    /// The output whose queue buffer is allocated now.
    output: usize,
}

impl Variables {
    pub fn new() -> Self {
        let namer = Namer::new(["count", "scalars", "threshold", "operands", "scratch"]);
        Self { namer, by_slot: BTreeMap::new(), current: HashMap::new(), completed: HashSet::new(), output: 0 }
    }

    /// Declares the variables for the value that a slot holds before any statement writes to it.
    pub fn declare_initial(&mut self, key: SlotKey, preferred_name: &str) {
        let name = self.declare_variable(key, preferred_name);
        self.current.insert(key.0, name);
        self.completed.insert((key, preferred_name.to_owned()));
    }

    /// Declares the variables that `statements` write, so that the declarations can be printed before them.
    pub fn declare_written(&mut self, statements: &[Statement<UbSlot>]) {
        for statement in statements {
            self.track_output(statement);
            if let (StatementKind::Vector(instruction), Some(label)) = (&statement.kind, &statement.label)
                && !label.is_partial
            {
                self.completed.insert((self.get_key(instruction.destination), label.name.to_string()));
            }
        }
        let initial = self.current.clone();
        statements.iter().for_each(|statement| self.apply_writes(statement));
        self.current = initial;
    }

    /// Makes each slot that `statement` writes stand for its new value.
    pub fn apply_writes(&mut self, statement: &Statement<UbSlot>) {
        self.track_output(statement);
        match &statement.kind {
            StatementKind::Vector(instruction) => {
                let name = self.choose_name(self.get_key(instruction.destination), statement.label.as_deref());
                self.assign_slot(instruction.destination, &name);
            }
            StatementKind::CallSlowPath { temporaries, .. } | StatementKind::CopyOut { temporaries, .. } => {
                temporaries.iter().for_each(|&slot| self.assign_slot(slot, SPARE));
            }
            _ => {}
        }
    }

    /// The variable for the value that `slot` holds now.
    pub fn get_current(&self, slot: UbSlot) -> &str {
        &self.current[&slot]
    }

    /// Each slot, with its variables in the order of their first use.
    pub fn list_slots(&self) -> impl Iterator<Item = (SlotKey, Vec<&str>)> {
        self.by_slot.iter().map(|(&key, variables)| (key, variables.values().map(String::as_str).collect()))
    }

    fn track_output(&mut self, statement: &Statement<UbSlot>) {
        if let StatementKind::AllocOutput(output) = statement.kind {
            self.output = output;
        }
    }

    fn get_key(&self, slot: UbSlot) -> SlotKey {
        (slot, matches!(slot, UbSlot::Output(_)).then_some(self.output))
    }

    fn choose_name(&self, key: SlotKey, label: Option<&ValueLabel>) -> String {
        match label {
            // The steps that compute a value in place all use the variable of that value.
            Some(label) if self.completed.contains(&(key, label.name.to_string())) => label.name.to_string(),
            Some(label) => label.to_string(),
            // Only the copy into an output's plane has no label.
            None => self.by_slot.get(&key).and_then(|it| it.keys().next()).map_or("copy", String::as_str).to_owned(),
        }
    }

    fn assign_slot(&mut self, slot: UbSlot, preferred_name: &str) {
        let name = self.declare_variable(self.get_key(slot), preferred_name);
        self.current.insert(slot, name);
    }

    fn declare_variable(&mut self, key: SlotKey, preferred_name: &str) -> String {
        let variables = self.by_slot.entry(key).or_default();
        variables.entry(preferred_name.to_owned()).or_insert_with(|| self.namer.claim_variable(preferred_name)).clone()
    }
}
