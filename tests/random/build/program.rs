//! Writes the body of one random, well-typed function.

use rand::prelude::*;

use crate::grammar::{Form, Type};

/// The types of variables. A type is repeated to give it more weight.
pub const TYPES: [Type; 18] = [
    "f32",
    "f32",
    "f32",
    "f32",
    "f32",
    "bool",
    "bool",
    "i8",
    "u8",
    "i16",
    "i32",
    "i32",
    "i64",
    "f16",
    "bf16",
    "Complex32",
    "T",
    "u32",
];

/// A parameter or a local. All are `mut`.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_optional: bool,
}

/// The state of writing one function.
pub struct Program<'a> {
    pub rng: &'a mut StdRng,
    pub forms: &'a [Form],
    pub scope: Vec<Variable>,
    pub result: Type,
}

impl Program<'_> {
    /// Some declarations and statements, and then a value of this type.
    pub fn generate_block(&mut self, ty: Type, depth: usize) -> String {
        let (outer, mut lines) = (self.scope.len(), Vec::new());
        let inner_depth = depth.saturating_sub(1);
        for _ in 0..self.rng.random_range(0..=2) {
            let ty = if self.rng.random() { ty } else { choose_one(self.rng, &TYPES) };
            let (name, value) = (format!("v{}", self.scope.len()), self.generate_expression(ty, inner_depth));
            lines.push(format!("let mut {name}: {ty} = {value};"));
            self.scope.push(Variable { name, ty, is_optional: false });
            lines.extend(self.rng.random::<bool>().then(|| self.generate_statement(inner_depth)));
        }
        lines.push(self.generate_expression(ty, depth));
        self.scope.truncate(outer);
        lines.join("\n    ")
    }

    fn generate_statement(&mut self, depth: usize) -> String {
        let variable = self.choose_variable(|variable| !variable.is_optional).expect("a lane that is not optional");
        match self.rng.random_range(0..16) {
            0 => format!(
                "if {} {{ return {}; }}",
                self.generate_expression("bool", depth),
                self.generate_leaf(self.result)
            ),
            1 => format!(
                "let Some(_) = {} else {{ return {}; }};",
                self.generate_option("f32"),
                self.generate_leaf(self.result)
            ),
            _ => self.expand_form(variable.ty, Some(&variable.name), depth),
        }
    }

    fn generate_expression(&mut self, ty: Type, depth: usize) -> String {
        let inner_depth = depth.saturating_sub(1);
        match self.rng.random_range(0..16) {
            // Few variables are `bool`, so without this few conditions would be comparisons.
            ..10 if ty == "bool" => self.expand_form(ty, None, depth),
            _ if depth == 0 => self.generate_leaf(ty),
            10 => format!("({{ {} }})", self.generate_block(ty, inner_depth)),
            11 | 12 => {
                let from = choose_one(self.rng, &TYPES);
                convert_value(self.generate_expression(from, inner_depth), from, ty)
            }
            13 => self.generate_repeated_condition(ty, inner_depth),
            _ => self.expand_form(ty, None, depth),
        }
    }

    /// Chooses a variable by a condition, and uses it only under that condition, which lets the compiler undo the choice.
    fn generate_repeated_condition(&mut self, ty: Type, depth: usize) -> String {
        let inner = choose_one(self.rng, &[ty, "bool", "f32"]);
        let [condition, then] = ["bool", inner].map(|ty| self.generate_attribute(ty));
        let (name, otherwise) = (format!("v{}", self.scope.len()), self.generate_expression(inner, depth));
        self.scope.push(Variable { name: name.clone(), ty: inner, is_optional: false });
        let usage = self.expand_form(ty, None, depth);
        self.scope.pop();
        let chosen = format!("let c = {condition}; let mut {name} = if c {{ {then} }} else {{ {otherwise} }};");
        format!("({{ {chosen} if c {{ {usage} }} else {{ {} }} }})", self.generate_leaf(ty))
    }

    /// An attribute converted to this type, or any leaf if there is none.
    fn generate_attribute(&mut self, ty: Type) -> String {
        match self.choose_variable(|variable| variable.name.starts_with('s')) {
            Some(attribute) => convert_value(format!("({{ {} }})", attribute.name), attribute.ty, ty),
            None => self.generate_leaf(ty),
        }
    }

    /// A form of the grammar with its holes filled: a statement if there is a variable to change, else an expression.
    fn expand_form(&mut self, ty: Type, changed: Option<&str>, depth: usize) -> String {
        let fits = |form: &&Form| form.is_statement == changed.is_some() && form.types.contains(&ty);
        let form = choose_one(self.rng, &self.forms.iter().filter(fits).collect::<Vec<_>>());
        let other = form.others.choose(self.rng).copied().unwrap_or(ty);
        let (mut text, mut rest) = (String::new(), form.text);
        while let Some(offset) = rest.find(['$', '#', '@', '?', '~']) {
            let (sigil, after) = rest[offset..].split_at(1);
            let (word, after) = after.split_at(after.find(|c: char| !c.is_alphanumeric()).unwrap_or(after.len()));
            let named = match word {
                "X" => ty,
                "Y" => other,
                _ => word,
            };
            let inner_depth = depth.saturating_sub(choose_one(self.rng, &[1, 1, 2]));
            text += &rest[..offset];
            text += &match (sigil, word) {
                ("$", "v") => changed.expect("a statement").into(),
                ("$", "S") => self.generate_statement(inner_depth),
                ("$", _) => self.generate_expression(named, inner_depth),
                ("~", _) => self.generate_leaf(named),
                ("#", _) => generate_literal(named, self.rng),
                ("?", _) => self.generate_option(named),
                _ => named.into(),
            };
            rest = after;
        }
        text + rest
    }

    fn generate_option(&mut self, ty: Type) -> String {
        match self.choose_variable(|variable| variable.is_optional && variable.ty == ty) {
            Some(lane) => lane.name,
            None => {
                format!("(if {} {{ Some({}) }} else {{ None }})", self.generate_leaf("bool"), self.generate_leaf(ty))
            }
        }
    }

    /// A literal, a variable of this type, or any variable converted to it.
    fn generate_leaf(&mut self, ty: Type) -> String {
        let variable = match self.rng.random_range(0..8) {
            0 => None,
            1 | 2 => self.choose_variable(|_| true),
            _ => self.choose_variable(|variable| variable.ty == ty).or_else(|| self.choose_variable(|_| true)),
        };
        let Some(Variable { name, ty: from, is_optional }) = variable else { return generate_literal(ty, self.rng) };
        let value = match from {
            _ if is_optional => format!("{name}.unwrap_or({})", generate_literal(from, self.rng)),
            // Operators borrow these types, and the other operand may assign to the variable. The braces copy it.
            "f16" | "bf16" | "Complex32" | "T" | "Mode" => format!("({{ {name} }})"),
            _ => name,
        };
        convert_value(value, from, ty)
    }

    /// Chooses a variable that satisfies `predicate`, often the latest, so that most variables are used.
    fn choose_variable(&mut self, predicate: impl Fn(&&Variable) -> bool) -> Option<Variable> {
        let suitable: Vec<_> = self.scope.iter().filter(predicate).cloned().collect();
        if self.rng.random_range(0..4) == 0 { suitable.last().cloned() } else { suitable.choose(self.rng).cloned() }
    }
}

/// Chooses one of `choices` at random.
pub fn choose_one<T: Copy>(rng: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(rng).expect("there is offset least one choice")
}

/// A constant, most often one that an optimiser treats specially.
pub fn generate_literal(ty: Type, rng: &mut StdRng) -> String {
    match ty {
        "bool" => rng.random::<bool>().to_string(),
        "Mode" => format!("Mode::{}", choose_one(rng, &["Plain", "Half", "Last"])),
        "T" => choose_one(rng, &["T::ZERO", "T::ONE", "T::MIN", "T::MAX", "3_i32.cast::<T>()"]).into(),
        "Complex32" => format!("Complex32::new({}, {})", generate_literal("f32", rng), generate_literal("f32", rng)),
        "f16" | "bf16" => convert_value(generate_literal("f32", rng), "f32", ty),
        "f32" => match rng.random_range(0..8) {
            0 => format!(
                "f32::{}",
                choose_one(rng, &["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN_POSITIVE", "EPSILON"])
            ),
            1..=3 => format!("({:?}_f32)", rng.random::<f32>() * 8.0 - 4.0),
            _ => {
                format!("({:?}_f32)", choose_one(rng, &[0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -4.0, 1e-42, 1e30, 16777216.0]))
            }
        },
        _ => {
            let bits: u32 = ty[1..].parse().expect("an integer type");
            let magnitude = match rng.random_range(0..8) {
                0 => return format!("{ty}::{}", choose_one(rng, &["MIN", "MAX"])),
                1 => rng.random_range(0..=i64::MAX) >> (64 - bits),
                2 | 3 => (1 << rng.random_range(0..bits - 1)) - rng.random_range(0..=1),
                _ => rng.random_range(0..=5),
            };
            format!("({}{magnitude}_{ty})", if ty.starts_with('i') && rng.random_range(0..3) == 0 { "-" } else { "" })
        }
    }
}

/// Takes a value from any type to any other, by `as` where Rust has it.
fn convert_value(value: String, from: Type, to: Type) -> String {
    let through = |value, middle| convert_value(convert_value(value, from, middle), middle, to);
    match (from, to) {
        _ if from == to => value,
        ("f16" | "bf16", "f32") => format!("{value}.to_f32()"),
        ("Complex32", "f32") => format!("{value}.im"),
        ("f32", "f16" | "bf16") => format!("{to}::from_f32({value})"),
        ("f32", "Complex32") => format!("Complex32::new({value}, 0.75)"),
        ("Mode", "i32") => format!("({value} as i32)"),
        ("bool", "Mode") => format!("(if {value} {{ Mode::Half }} else {{ Mode::Last }})"),
        ("Mode", _) | ("u32", "T" | "bool") | ("T", "u32") => through(value, "i32"),
        (_, "Mode") => through(value, "bool"),
        ("f16" | "bf16" | "Complex32", _) | (_, "f16" | "bf16" | "Complex32") => through(value, "f32"),
        ("f32", "bool") => format!("({value} > 0.0)"),
        ("T", _) | (_, "T") | ("bool", "f32") => format!("{value}.cast::<{to}>()"),
        (_, "bool") => format!("({value} & 1 == 0)"),
        _ => format!("({value} as {to})"),
    }
}
