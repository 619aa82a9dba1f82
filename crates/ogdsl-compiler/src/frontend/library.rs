//! The index of the maths library. The build script lists its items, and each is parsed when it is first used.

use std::collections::HashMap;
use std::rc::Rc;

use super::symbols::Scope;
use crate::diagnostic::Result;
use crate::ir::hir::Function;
use crate::types::Constant;

/// The name of each module, with the name and the text of each of its functions and constants.
pub(super) const LIBRARY_INDEX: &[(&str, &[(&str, &str)])] = include!(concat!(env!("OUT_DIR"), "/library_index.rs"));

/// The maths library. It caches the items that have been checked, so modules should share one.
pub struct Library {
    modules: HashMap<&'static str, Scope>,
    constant_evaluator: ConstantEvaluator,
}

/// Evaluates a `const` item, and returns its value if that is a scalar.
type ConstantEvaluator = fn(&Rc<Function>, &Library) -> Result<Option<Constant>>;

impl Library {
    pub(crate) fn new(constant_evaluator: ConstantEvaluator) -> Self {
        let modules = LIBRARY_INDEX.iter().map(|&(name, items)| (name, Scope::for_library(name, items))).collect();
        Self { modules, constant_evaluator }
    }

    pub(super) fn evaluate_constant(&self, constant: &Rc<Function>) -> Result<Option<Constant>> {
        (self.constant_evaluator)(constant, self)
    }

    pub(super) fn get_module(&self, name: &str) -> Option<&Scope> {
        self.modules.get(name)
    }
}
